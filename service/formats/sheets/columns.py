"""A column of clean cells as numbers, or as the values of a variable."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from unicodedata import normalize

from service.base.limits import budget
from service.base.problems import MOST_NOTES, quoted
from service.formats.sheets.cells import Fault, Number, Text, folded, is_numeral
from service.formats.sheets.decimals import (
    COMMA,
    POINT,
    Marks,
    Refuse,
    ambiguous,
    json_number,
    lacks_mark,
    refuse_unsettled_comma,
)
from service.formats.sheets.numerals import are_addresses, note_reading, with_points
from service.formats.sheets.sheet import Sheet
from service.formats.values import is_plain_number, plain_numbers
from service.probability.values.scalars import BOOLEANS, Value

OPERATIONS_PER_VALUE = 2000  # It is in nanoseconds, and benchmarks/charges.py checks it.
_SIGN, _DIGITS = "[$¢-¥₠-⃀%]", "-?[0-9][0-9.,]*"
# This is a number with a currency sign or a percent sign, or with a comma or a space between its digits.
_AMOUNT = re.compile(rf"-?{_SIGN} ?{_DIGITS}|{_DIGITS}\s?{_SIGN}|-?[0-9.]+(?:[,\s][0-9.]+)+")


def read_weights(sheet: Sheet, cells: Sequence[str], refuse: Refuse, are_counts: bool) -> tuple[list[str], str | None]:
    """Probabilities or counts as JSON would spell them, and the decimal mark if they or the request settle it."""
    distinct = dict.fromkeys(cells)
    refuse_faults(distinct, refuse)
    if are_counts:
        _refuse_mixed_percents(distinct, refuse)
    marks = Marks(distinct)
    mark = sheet.options.decimal or marks.proven(refuse)
    is_point_inferred = mark == POINT and not sheet.options.decimal
    if are_counts and marks.doubtful and is_point_inferred and sheet.raw.separator != ",":
        refuse_unsettled_comma((cell for cell in distinct if "%" not in cell), refuse)
    if not mark and (cell := marks.doubtful):
        if not are_counts or "%" in cell:
            mark = COMMA if "," in cell else POINT  # No probability is in the thousands.
        elif sheet.raw.separator == "," and not sheet.has_decimal_commas:
            mark = POINT
            if "," in cell:
                note_reading(sheet, cell, POINT)
        else:
            raise ambiguous(cell, refuse)

    def spelled(cell: str) -> str:
        number = json_number(cell, mark or POINT)
        if number is None and mark and "/" not in cell and is_numeral(cell):
            raise lacks_mark(cell, mark, refuse)
        return str(number or cell)

    return list(map({cell: spelled(cell) for cell in distinct}.__getitem__, cells)), mark


def _refuse_mixed_percents(cells: Collection[str], refuse: Refuse) -> None:
    """Weights have no total to show that 50, beside 25%, has lost its sign."""
    percent = next((cell for cell in cells if cell.endswith("%")), None)
    for cell in cells if percent else ():
        if "1" <= cell[:1] <= "9" and not re.search("[%/eE]", cell) and not _is_percent_cell(cell):
            raise refuse(cell, f"{quoted(cell)} has no percent sign, and others do. Write them all alike.")


def _is_percent_cell(cell: str) -> bool:
    return type(cell) is Number and float(cell) <= 1


def read_values(sheet: Sheet, variable: str, cells: Sequence[str], mark: str | None, refuse: Refuse) -> list[Value]:
    distinct = list(dict.fromkeys(cells))
    budget().spend(OPERATIONS_PER_VALUE * len(distinct), 0, "Reading the values")
    refuse_faults(distinct, refuse)
    spellings = with_same_spellings(distinct)
    is_text = not sheet.options.decimal and are_addresses(spellings)
    values = values_of(spellings if is_text else with_points(sheet, spellings, mark, refuse))
    if values and type(values[0]) is str and len(sheet.notes) < MOST_NOTES:
        sheet.notes += _surprises(variable, spellings)
    return list(map(dict(zip(distinct, values, strict=True)).__getitem__, cells))


def with_same_accents(cells: Sequence[str]) -> Sequence[str]:
    """Unicode can write é as one character or as two, and they are the same text. The first spelling stands for all."""
    if all(map(str.isascii, cells)):
        return cells
    first: dict[str, str] = {}
    return [first.setdefault(normalize("NFC", cell), cell) for cell in cells]


def with_same_spellings(cells: Sequence[str]) -> Sequence[str]:
    """As `with_same_accents`. In a column of true and false alone, letter case tells nothing apart either."""
    if not all(type(cell) is not Text and cell.lower() in BOOLEANS for cell in cells):
        return with_same_accents(cells)
    first: dict[str, str] = {}
    return [first.setdefault(cell.lower(), cell) for cell in cells]


def _surprises(variable: str, cells: Sequence[str]) -> Iterator[str]:
    """Text is kept as it is written, which may not be what was meant."""
    odd = [cell for cell in cells if type(cell) is Text or not is_plain_number(cell)]
    words = [cell for cell in odd if type(cell) is Text or not _AMOUNT.fullmatch(cell)]
    if odd and len(words) <= len(cells) / 2:
        yield f"The values of {quoted(variable)} are text, since {quoted((words or odd)[0])} is not a plain number."
    first: dict[str, str] = {}
    for cell in cells:
        if (other := first.setdefault(folded(normalize("NFKC", cell)).rstrip("."), cell)) != cell:
            yield f"{quoted(variable)} has both {quoted(other)} and {quoted(cell)}, as two values."
            return


def values_of(cells: Sequence[str]) -> Sequence[Any]:
    texts = list(map(str, cells))
    if Text in set(map(type, cells)):
        return texts
    return [BOOLEANS[text] for text in texts] if BOOLEANS.keys() >= set(texts) else plain_numbers(texts) or texts


def refuse_faults(cells: Collection[str], refuse: Refuse) -> None:
    if any(issubclass(kind, Fault) for kind in set(map(type, cells))):
        fault = next(cell for cell in cells if isinstance(cell, Fault))
        raise refuse(fault, f"The cell holds {fault}.")
