"""Finding the header among a sheet's first rows, below any titles."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from service.formats.sheets.cells import folded, is_numeral, is_usual_marker
from service.formats.sheets.raw import RawSheet, Row

Top = Sequence[tuple[int, Row]]  # The first rows that are not blank, each with its position.
NO_HEADER = "If the file has no header, give one with names=."
MOST_TITLES = 30
TELLING_ROWS = 10  # Among fewer, a value may well come only once.


def find_header(raw: RawSheet, top: Top, names: Collection[str], notes: list[str]) -> int:
    """Its place in `top`. `names` are those that the request expects in it."""
    width, wanted = _usual_width(top), set(map(folded, names))
    for place, ((position, row), (next_position, next_row)) in enumerate(pairwise(top[:MOST_TITLES])):
        below = [later for _, later in top[place + 2 :]]
        # An unnamed index column leaves the header's first cell empty.
        is_narrow = filled(row) < width and not (filled(row) == width - 1 and not row[0] and _has_number(next_row))
        stands_apart = next_position > position + 1 and not _is_double_spaced(top[place:])
        if raw.has_row_numbers and len(next_row) == len(row) + 1:
            return place
        if is_narrow and filled(row) == 1:
            continue
        if _names_any(row, wanted):
            return place
        if _names_any(next_row, wanted) and (is_narrow or stands_apart or width == 1):
            continue
        if not (below and _could_be_header(next_row, below)):
            return place
        if splits_quotes(next_row) or (not is_narrow and _is_like_data(row, below)):
            return place  # It is no title, and the reader refuses what is wrong with it.
        is_odd = stands_apart or _has_number(row)
        if is_narrow or (is_odd and (_heads_numbers(next_row, below) or _heads_repeats(next_row, below))):
            continue
        if is_odd or width == 1:
            line, next_line = raw.line(position), raw.line(next_position)
            if _has_number(row) or (stands_apart and width == 1):
                lines = f"header={line} or header={next_line}"
                detail = f"This could be the header, or a title above it. Say which with {lines}."
                raise raw.problem(f"{detail} {NO_HEADER}", position)
            notes.append(f"Line {line} was taken for the header. If it is a title, set header={next_line}.")
        return place
    return min(len(top), MOST_TITLES) - 1 if width > 1 and filled(top[0][1]) == 1 else 0


def filled(row: Row) -> int:
    return len(row) - row.count("")


def splits_quotes(row: Row) -> bool:
    """Whether a separator stood inside single quotes, which do not protect it as double quotes do."""
    opened = [column for column, cell in enumerate(row) if cell.startswith("'")]
    return bool(opened) and any(cell.endswith("'") for cell in row[opened[0] + 1 :])


def _usual_width(top: Top) -> int:
    widths = [filled(row) for _, row in top]
    several = [width for width in widths if width > 1]
    if len(several) < 2 or 3 * len(several) < len(widths) - widths.index(several[0]):
        return 1
    counts = Counter(several)
    return max(counts, key=lambda width: (counts[width], width))


def _is_double_spaced(top: Top) -> bool:
    return all(later > earlier + 1 for (earlier, _), (later, _) in pairwise(top[:4]))


def _names_any(row: Row, wanted: set[str]) -> bool:
    return not wanted.isdisjoint(map(folded, row))


def _has_number(row: Row) -> bool:
    return any(map(is_numeral, row))


def _under(column: int, below: Sequence[Row]) -> list[str]:
    return [row[column] for row in below if column < len(row) and row[column]]


def _could_be_header(row: Row, below: Sequence[Row]) -> bool:
    return not _has_number(row) and not any(cell in _under(column, below) for column, cell in enumerate(row))


def _is_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has words, and each of them comes again in its column."""
    words = [(column, cell) for column, cell in enumerate(row) if cell and not is_numeral(cell)]
    return bool(words) and all(cell in _under(column, below) for column, cell in words)


def _heads_numbers(row: Row, below: Sequence[Row]) -> bool:
    columns = (_under(column, below) for column, cell in enumerate(row) if cell and not is_usual_marker(cell))
    return any(map(_are_numbers, columns))


def _are_numbers(cells: Sequence[str]) -> bool:
    values = [cell for cell in cells if not is_usual_marker(cell)]
    return bool(values) and all(map(is_numeral, values))


def _heads_repeats(row: Row, below: Sequence[Row]) -> bool:
    """Whether two or more of its cells stand alone above values that all come again."""
    columns = (Counter(_under(column, below)) for column, cell in enumerate(row) if cell)
    return len(below) >= TELLING_ROWS and sum(min(counts.values(), default=0) > 1 for counts in columns) > 1
