"""Telling whether the first row of a sheet of observations is its header, or one more observation."""

from collections.abc import Collection, Mapping
from operator import itemgetter

from service.base.limits import budget
from service.base.problems import quoted
from service.formats.sheets.cells import cleaned, is_numeral
from service.formats.sheets.header import NO_HEADER
from service.formats.sheets.markers import Markers
from service.formats.sheets.sheet import Sheet

BYTES_PER_CELL = 100


def check_header(sheet: Sheet, values: Mapping[int, Collection[str]], markers: Markers) -> None:
    """Refuses a header whose cells all look like observations. `values` are those of the columns in use."""
    if sheet.options.header or sheet.options.names:
        return
    alike = [column for column in values if _is_like(sheet.names[column], values[column], markers)]
    if len(alike) == len(values) and _unused_are_alike(sheet, values.keys(), markers):
        detail = "This row looks like those under it: the header is missing, or repeated further down."
        advice = f"{NO_HEADER} If this is the header, set header={sheet.header_line}."
        raise sheet.problem(f"{detail} {advice}", sheet.header)
    if alike and not sheet.options.named:
        name = quoted(sheet.names[alike[0]])
        note = f"Line {sheet.header_line} was taken for the header, though {name} looks like a value."
        sheet.notes.append(f"{note} {NO_HEADER}")


def _is_like(name: str, values: Collection[str], markers: Markers) -> bool:
    """Whether it is a gap, recurs in its column, or is a number above numbers. A few stray words do not count."""
    if name in markers or name in values:
        return True
    return is_numeral(name) and 2 * sum(map(is_numeral, values)) >= len(values)


def _unused_are_alike(sheet: Sheet, used: Collection[int], markers: Markers) -> bool:
    """This reads the file again, so it is asked last."""
    unused: dict[int, set[str]] = {column: set() for column in sheet.named if column not in used}
    if not unused:
        return True
    for _, rows in sheet.chunks():
        for column, cells in unused.items():
            cells.update(map(itemgetter(column), rows))
        budget().spend(0, BYTES_PER_CELL * sum(map(len, unused.values())), "Checking the header", "Set header=.")
    for column, cells in unused.items():
        values = [cell for cell in map(cleaned, cells) if cell and cell not in markers]
        if not _is_like(sheet.names[column], values, markers):
            return False
    return True
