"""A column of values that are numbers as a locale writes them: with decimal commas, or with thousands set apart."""

import re
from collections.abc import Collection, Sequence

from service.base.problems import MOST_NOTES, quoted
from service.formats.sheets.cells import is_numeral, is_usual_marker
from service.formats.sheets.decimals import COMMA, POINT, Marks, Refuse, ambiguous, json_number
from service.formats.sheets.sheet import Sheet
from service.formats.values import is_plain_number

_COMMA_OR_GROUPING = re.compile("[,’\xa0\u202f\u2009]")  # A plain space is left out, since labels often have one.
_OCTET = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ADDRESS = re.compile(rf"{_OCTET}(?:\.{_OCTET}){{3}}")


def are_addresses(cells: Sequence[str]) -> bool:
    """Some IPv4 addresses look like billions with dots between the thousands. Few columns of amounts all look so."""
    return all(map(_ADDRESS.fullmatch, cells))


def show_decimal_commas(columns: Collection[Sequence[str]]) -> bool:
    """Whether one of these columns of distinct cells has decimal commas, and none has decimal points."""
    with_commas = (cells for cells in columns if "," in "".join(cells))
    with_dots = (cells for cells in columns if "." in "".join(cells))
    return any(_proves(cells, COMMA) for cells in with_commas) and not any(_proves(cells, POINT) for cells in with_dots)


def _proves(cells: Sequence[str], mark: str) -> bool:
    """Its numerals must all be plain numbers, as dates and addresses are not. It may have a few stray words."""
    written = [cell for cell in cells if cell and not is_usual_marker(cell)]
    numerals = list(filter(is_numeral, written))
    if 2 * len(numerals) < len(written) or mark not in Marks(numerals).proofs:
        return False
    numbers = _respelled(numerals, mark)
    return numbers is not None and all(map(is_plain_number, numbers))


def may_need_points(sheet: Sheet, cells: Sequence[str], mark: str | None) -> bool:
    """A quick test, which spares the usual file a look at each of its numbers."""
    return _may_have_decimal_commas(sheet, mark) or bool(_COMMA_OR_GROUPING.search("".join(cells)))


def _may_have_decimal_commas(sheet: Sheet, mark: str | None) -> bool:
    return mark == COMMA if mark else sheet.raw.separator != "," or sheet.has_decimal_commas


def with_points(sheet: Sheet, cells: Sequence[str], mark: str | None, refuse: Refuse) -> Sequence[str]:
    """If all the cells are numbers, those numbers as JSON would spell them. Otherwise the cells as they are."""
    if not may_need_points(sheet, cells, mark) or not all(map(is_numeral, cells)):
        return cells
    chosen = mark or _mark_of(sheet, cells, refuse)
    if chosen == POINT and not _COMMA_OR_GROUPING.search("".join(cells)):
        return cells
    numbers = _respelled(cells, chosen)
    # Between commas, a cell that has one may be meant as a list.
    with_comma = next((cell for cell in cells if "," in cell), None)
    if numbers and with_comma and not mark and sheet.raw.separator == ",":
        note_reading(sheet, with_comma, chosen)
    return numbers or cells


def _mark_of(sheet: Sheet, cells: Sequence[str], refuse: Refuse) -> str:
    """The mark that a column proves. If its numbers could have either, as 1,234 could, the file decides."""
    if not _may_have_decimal_commas(sheet, None):
        return POINT
    marks, separator = Marks(cells), sheet.raw.separator
    if marks.proofs or not marks.doubtful or not _respelled(cells, POINT):
        return COMMA if COMMA in marks.proofs else POINT
    if separator == ";" and sheet.has_decimal_commas:
        note_reading(sheet, marks.doubtful, COMMA)
        return COMMA
    if separator == ";" or sheet.has_decimal_commas or "," in "".join(cells):
        raise ambiguous(marks.doubtful, refuse)
    return POINT


def _respelled(cells: Sequence[str], mark: str) -> list[str] | None:
    """None unless all are numbers with that mark."""
    numbers = [number for cell in cells if "%" not in cell and (number := json_number(cell, mark))]
    return numbers if len(numbers) == len(cells) else None


def note_reading(sheet: Sheet, cell: str, mark: str) -> None:
    other = COMMA if mark == POINT else POINT
    if len(sheet.notes) < MOST_NOTES:
        sheet.notes.append(f"{quoted(cell)} was read as {json_number(cell, mark)}. If not so, set decimal={other}.")
