"""A column of values that are numbers as a locale writes them: with decimal commas, or with thousands set apart."""

from collections.abc import Iterable, Sequence

from service.base.problems import quoted
from service.formats.sheets.cells import is_numeral
from service.formats.sheets.decimals import COMMA, POINT, Marks, Refuse, ambiguous, json_number
from service.formats.sheets.sheet import Sheet

MOST_NOTES = 20
TELLING_CELLS = 30  # So many distinct cells of a column are looked at for the file's decimal mark.


def shown_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The decimal mark that some columns of distinct cells prove, unless they prove both."""
    samples = [[cell for cell in cells[:TELLING_CELLS] if cell] for cells in columns]
    proofs = Marks(cell for cells in samples if 2 * sum(map(is_numeral, cells)) > len(cells) for cell in cells).proofs
    return next(iter(proofs)) if len(proofs) == 1 else None


def may_need_points(sheet: Sheet, cells: Sequence[str], mark: str | None) -> bool:
    """A quick test, which spares the usual file a look at each of its numbers."""
    has_points = mark == POINT if mark else sheet.raw.separator == "," and sheet.shown_mark != COMMA
    return not has_points or "," in "".join(cells)


def with_points(sheet: Sheet, cells: Sequence[str], mark: str | None, refuse: Refuse) -> Sequence[str]:
    """If all the cells are numbers, those numbers as JSON would spell them. Otherwise the cells as they are."""
    if not may_need_points(sheet, cells, mark) or not all(map(is_numeral, cells)):
        return cells
    if mark:
        return _respelled(cells, mark) or cells
    marks, has_commas = Marks(cells), sheet.raw.separator == ","
    mark, cell = next(iter(marks.proofs.items()), (POINT, marks.doubtful))
    if cell is None or not (numbers := _respelled(cells, mark)):
        return cells
    if not marks.proofs:
        mark = _suggested_mark(sheet, cell, refuse)
        numbers = _respelled(cells, mark) or cells
    # In a file that is separated by commas, a cell such as 1,2 may be meant as a list.
    if not marks.proofs or (has_commas and "," in cell):
        note_reading(sheet, cell, mark)
    return numbers


def _suggested_mark(sheet: Sheet, doubtful: str, refuse: Refuse) -> str:
    """For a column whose numbers, such as 1,234, could all have either mark."""
    separator, shown = sheet.raw.separator, sheet.shown_mark
    if separator != "," and shown:
        return shown
    point_is_usual = separator == "," or (separator != ";" and "," not in doubtful)
    if shown == COMMA or not point_is_usual:
        raise ambiguous(doubtful, refuse)
    return POINT


def _respelled(cells: Sequence[str], mark: str) -> Sequence[str] | None:
    """None unless all are numbers with that mark."""
    if mark == POINT and "," not in "".join(cells):
        return cells
    numbers = [number for cell in cells if "%" not in cell and (number := json_number(cell, mark))]
    return numbers if len(numbers) == len(cells) else None


def note_reading(sheet: Sheet, cell: str, mark: str) -> None:
    other = COMMA if mark == POINT else POINT
    if len(sheet.notes) < MOST_NOTES:
        sheet.notes.append(f"{quoted(cell)} was read as {json_number(cell, mark)}. If not so, set decimal={other}.")
