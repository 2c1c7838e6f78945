"""A column of values that are numbers as a locale writes them: with decimal commas, or with thousands set apart."""

import re
from collections.abc import Collection, Iterable, Sequence

from service.base.problems import MOST_NOTES, quoted
from service.formats.sheets.cells import Text, is_numeral, is_usual_marker
from service.formats.sheets.decimals import (
    COMMA,
    POINT,
    Marks,
    Refuse,
    ambiguous,
    is_doubtful,
    json_number,
    lacks_mark,
    refuse_unsettled_comma,
)
from service.formats.sheets.sheet import Sheet
from service.formats.values import is_plain_number
from service.probability.values.scalars import is_number, spelled_by

_COMMA_OR_GROUPING = re.compile("[,’\xa0\u202f\u2009]")  # A plain space is left out, since labels often have one.
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")


def are_addresses(cells: Sequence[str]) -> bool:
    """Some IPv4 addresses look like billions with dots between the thousands. Few columns of amounts all look so."""
    return all(map(_ADDRESS.fullmatch, cells))


def marks_shown(columns: Collection[Sequence[str]]) -> set[str]:
    """The decimal marks of these columns of distinct cells. Points are looked for only beside commas."""
    if not any(_proves(cells, COMMA) for cells in columns if "," in "".join(cells)):
        return set()
    has_points = any(_proves(cells, POINT) for cells in columns if "." in "".join(cells))
    return {COMMA, POINT} if has_points else {COMMA}


def _proves(cells: Sequence[str], mark: str) -> bool:
    """Its numerals must all be plain numbers, as dates and addresses are not. It may have a few stray words."""
    written = [cell for cell in cells if cell and not is_usual_marker(cell)]
    numerals = list(filter(is_numeral, written))
    is_mostly_numerals = 2 * len(numerals) >= len(written)
    return is_mostly_numerals and mark in Marks(numerals).proofs and _respelled(numerals, mark) is not None


def may_need_points(sheet: Sheet, cells: Sequence[str], mark: str | None) -> bool:
    """A quick test, which spares the usual file a look at each of its numbers."""
    return _may_have_decimal_commas(sheet, mark) or bool(_COMMA_OR_GROUPING.search("".join(cells)))


def _may_have_decimal_commas(sheet: Sheet, mark: str | None) -> bool:
    return mark == COMMA if mark else sheet.raw.separator != "," or sheet.has_decimal_commas


def with_points(sheet: Sheet, cells: Sequence[str], mark: str | None, refuse: Refuse) -> Sequence[str]:
    """If all the cells are plain numbers, those numbers as JSON would spell them. Otherwise the cells as they are."""
    if not may_need_points(sheet, cells, mark) or not all(map(_is_value_with_either_mark, cells)):
        return cells
    chosen = mark or _mark_of(sheet, cells, refuse)
    if _are_as_in_json(cells, chosen):
        return cells
    numbers = _respelled(cells, chosen)
    if not numbers and chosen == COMMA:
        _refuse_stray_point(cells, refuse)
    if numbers and not mark:
        _note_commas(sheet, cells, chosen)
    return numbers or cells


def _refuse_stray_point(cells: Sequence[str], refuse: Refuse) -> None:
    """Left as it is, the column would be text, or have decimal points that make 1.250 a thousand times too small."""
    stray = Marks(cells).proofs.get(POINT)
    if stray and any(map(is_doubtful, cells)):
        raise lacks_mark(stray, COMMA, refuse)


def each_with_point(sheet: Sheet, cells: Sequence[str], refuse: Refuse) -> Sequence[str]:
    """For a variable that is known to take numbers. A cell that is no number stays as it is, and the rest are read."""
    mark = sheet.options.decimal
    if not may_need_points(sheet, cells, mark):
        return cells
    numerals = list(filter(_is_numeral_with_either_mark, cells))
    chosen = mark or _mark_of(sheet, numerals, refuse)
    if _are_as_in_json(numerals, chosen):
        return cells
    numbers = {cell: number for cell in numerals if (number := _number(cell, chosen))}
    if not mark:
        _note_commas(sheet, numbers, chosen)
    return [numbers.get(cell, cell) for cell in cells]


def _are_as_in_json(cells: Sequence[str], mark: str) -> bool:
    return mark == POINT and not _COMMA_OR_GROUPING.search("".join(cells))


def _mark_of(sheet: Sheet, cells: Sequence[str], refuse: Refuse) -> str:
    """The mark that a column of numbers proves. If they could have either, as 1,234 could, the file decides."""
    if not _may_have_decimal_commas(sheet, None):
        return POINT
    marks, separator = Marks(cells), sheet.raw.separator
    if POINT in marks.proofs:
        _refuse_what_a_point_leaves_open(sheet, cells, marks, refuse)
    if marks.proofs or not marks.doubtful:
        return COMMA if COMMA in marks.proofs else POINT
    if separator == ";" and sheet.has_decimal_commas:
        note_reading(sheet, marks.doubtful, COMMA)
        return COMMA
    if separator == ";" or sheet.has_decimal_commas or "," in "".join(cells):
        raise ambiguous(marks.doubtful, refuse)
    return POINT


def _refuse_what_a_point_leaves_open(sheet: Sheet, cells: Sequence[str], marks: Marks, refuse: Refuse) -> None:
    """Among decimal commas a point may be a slip. Semicolons suggest that one hand wrote all the columns with them."""
    is_among_commas = COMMA in marks.proofs or (sheet.raw.separator == ";" and COMMA in sheet.marks)
    # Marks stops looking at dotted cells once a point is proven, so its doubtful cell will not do.
    if is_among_commas and (doubtful := next(filter(is_doubtful, cells), None)):
        conflict = f"{quoted(marks.proofs[POINT])} needs decimal=point, and other cells need decimal=comma."
        raise ambiguous(doubtful, refuse, f"{conflict} Give the file one decimal mark.")
    if marks.doubtful:
        refuse_unsettled_comma(cells, refuse)


def _is_value_with_either_mark(cell: str) -> bool:
    """Whether a variable could hold it as a number."""
    is_plain = is_plain_number(cell.replace(",", "."))  # Most are, and this is the quickest test.
    return type(cell) is not Text and bool(is_plain or _number(cell, COMMA) or _number(cell, POINT))


def _is_numeral_with_either_mark(cell: str) -> bool:
    """+1,5 is no value, but it shows its column's mark."""
    if _is_value_with_either_mark(cell):
        return True
    return is_numeral(cell) and "%" not in cell and bool(json_number(cell, COMMA) or json_number(cell, POINT))


def _number(cell: str, mark: str) -> str | None:
    """As JSON would spell it, if it is a value with that mark. A percentage, or a code such as 007, is not."""
    number = json_number(cell, mark)
    return number if number and (is_plain_number(number) or is_number(spelled_by(number))) else None


def _respelled(cells: Sequence[str], mark: str) -> list[str] | None:
    """None unless all are plain numbers with that mark."""
    numbers = [number for cell in cells if (number := json_number(cell, mark)) and is_plain_number(number)]
    return numbers if len(numbers) == len(cells) else None


def _note_commas(sheet: Sheet, cells: Iterable[str], mark: str) -> None:
    """Between commas, a cell that has one may be meant as a list."""
    if sheet.raw.separator == "," and (with_comma := next((cell for cell in cells if "," in cell), None)):
        note_reading(sheet, with_comma, mark)


def note_reading(sheet: Sheet, cell: str, mark: str) -> None:
    other = COMMA if mark == POINT else POINT
    if len(sheet.notes) < MOST_NOTES:
        sheet.notes.append(f"{quoted(cell)} was read as {json_number(cell, mark)}. If not so, set decimal={other}.")
