"""A raw sheet as a header and the rows under it, without titles, blank rows and footers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from operator import itemgetter

from service.base.limits import budget
from service.base.problems import Problem, invalid, listed, quoted, suggestion
from service.formats.sheets.cells import PANDAS_INDEX, Fault, all_cleaned, cleaned, folded, is_numeral, is_usual_marker
from service.formats.sheets.decimals import COMMA, POINT, json_number
from service.formats.sheets.header import NO_HEADER, Top, filled, find_header, splits_quotes
from service.formats.sheets.options import Options
from service.formats.sheets.plain import Block
from service.formats.sheets.raw import RawSheet, Row

TOP_ROWS, TOP_CELLS = 200, 200_000
CHUNK = 128  # Rows that are checked at once. More would keep the garbage collector busy.
MOST_COLUMNS = 100_000
# These are estimates for the budget, in nanoseconds and in bytes.
OPERATIONS_PER_CELL, BYTES_PER_CELL = 300, 80
ABOVE_THE_FILE = -1  # The position of the header, if the file has none.
Chunk = tuple[Sequence[int], list[Row]]  # Rows, and the position of each in the raw sheet.


class Sheet:
    def __init__(self, raw: RawSheet, options: Options, expected: Collection[str] = ()) -> None:
        self.raw, self.options = raw, options
        self.notes = list(raw.notes)
        self.header: int  # Its position in the raw sheet.
        self.names: Row
        self.marks: set[str] = set()  # The decimal marks that its columns of cases show, once they are read.
        top = _top(raw, options.header)
        body = self._take_names(top) if options.names else self._take_header(top, expected)
        if type(self.names[0]) is str and self.names[0] == PANDAS_INDEX:
            self.names[0] = ""
        self.named = [column for column, name in enumerate(self.names) if name]
        if not self.named:
            raise self.problem("The header names no column.", self.header)
        before = self.named[0] - 1
        has_index = before >= 0 and any(row[before : before + 1] != [""] for row in body)
        self.index = before if has_index else None  # An unnamed column of row names, as pandas and R write.
        self.is_list = options.layout == "observations" and len(self.named) == 1 and self.index is None
        self._spacers = [column for column in range(self.named[-1]) if not self.names[column] and column != self.index]
        self._columns: dict[tuple[str, bool], list[int]] = {}
        for column in self.named:
            for key in ((self.names[column], True), (folded(self.names[column]), False)):
                self._columns.setdefault(key, []).append(column)

    def _take_header(self, top: Top, expected: Collection[str]) -> list[Row]:
        """Sets `header` and `names` from the file, and returns the first rows under them."""
        place = 0
        if not self.options.header:
            place = find_header(self.raw, top, [*self.options.named, *expected], self.notes)
        self.header, self.names = top[place]
        if place:
            self.notes.append(f"The header is line {self.header_line}. What is above it was taken for a title.")
        body = [row for _, row in top[place + 1 :]]
        if self._is_one_short(body):
            self.names = ["", *self.names]
            self.notes.append("The header is one cell short, so the first column was taken for row names.")
        return body

    def _take_names(self, top: Top) -> list[Row]:
        """As `_take_header`, with the names that the request gives. They replace the line that `header=` names."""
        position, first = top[0]
        self.names = list(self.options.names)
        width = len(self.names)
        if len(first) < width or any(first[width:]):
            detail = f"This row has {len(first):,} cells, and names= lists {width:,}. Name each, or set separator=."
            raise self.problem(detail, position)
        if self.options.header:
            self.header = position
            return [row for _, row in top[1:]]
        if list(map(folded, first[:width])) == list(map(folded, self.names)):
            raise self.problem("This row repeats names=, so the file has a header. Leave names= out.", position)
        self.header = ABOVE_THE_FILE
        return [row for _, row in top]

    @property
    def has_decimal_commas(self) -> bool:
        return self.marks == {COMMA}

    @property
    def header_line(self) -> int:
        return self.raw.line(self.header)

    @property
    def header_title(self) -> str:
        """What a message calls it."""
        if self.options.names:
            return "names="
        return f"the header, line {self.header_line}"

    def _is_one_short(self, body: Sequence[Row]) -> bool:
        """Whether the header has no cell above the row names, which is how R writes it."""
        if not body or any(len(row) != len(self.names) + 1 for row in body) or not any(row[-1] for row in body):
            return False
        if any(map(splits_quotes, body)):
            return False
        ends = [",".join(row[-2:]) for row in body]
        is_split = self.raw.separator == "," and all(json_number(end, COMMA) or json_number(end, POINT) for end in ends)
        return len({row[0] for row in body}) == len(body) and (self.raw.has_row_numbers or not is_split)

    def problem(self, detail: str, row: int, column: int | None = None, code: str = "bad-file") -> Problem:
        return self.raw.problem(detail, row, column, code)

    def find(self, name: str) -> int | None:
        """The column of that name, or else of that name in another case."""
        found = self._columns.get((name.strip(), True)) or self._columns.get((folded(name), False), [])
        if len(found) > 1:
            raise self.problem(f"Two columns are named {quoted(name)}. Rename one. {NO_HEADER}", self.header, found[1])
        return found[0] if found else None

    def column(self, name: str, option: str, advice: str = "") -> int:
        if (column := self.find(name)) is None:
            hint = suggestion(name, filter(None, self.names))
            detail = f"There is no column {quoted(name)} in {self.header_title}. {hint}"
            if not advice and not self.options.names:
                advice = NO_HEADER
            raise Problem("unknown-variable", f"{detail} {advice}".strip(), option)
        return column

    def columns(self, names: Sequence[str], option: str) -> list[int]:
        return [self.column(name, option) for name in names]

    def others(self, taken: Collection[int]) -> list[int]:
        return self.columns([self.names[column] for column in sorted({*self.named} - {*taken})], "header")

    def titles(self, columns: Sequence[int]) -> list[str]:
        for column in columns:
            if isinstance(self.names[column], Fault):
                raise self.problem(f"The cell holds {self.names[column]}.", self.header, column)
        return [str(self.names[column]) for column in columns]

    def refuse_repeats(self, columns: Sequence[int]) -> None:
        seen: set[int] = set()
        for column in columns:
            if column in seen:
                raise invalid(f"The options name the column {quoted(self.names[column])} twice.")
            seen.add(column)

    def rows(self, skipped: int = 0) -> Iterator[Row]:
        """All that is under the header, as it was written, without the first `skipped` rows."""
        return self.raw.rows_from(self.header + 1 + skipped)

    def plain_blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """The first rows of a long file, if they need no checks. None of them is blank, or in a footer."""
        if len(self.names) == 1 or self._unnamed(self.names):
            return iter(())
        return self.raw.plain_blocks(self.header + 1, len(self.names), columns)

    def chunks(self, plain_rows: int = 0) -> Iterator[Chunk]:
        """The rows that hold data, not yet cleaned. Each has a cell under every name.

        After `plain_blocks` has given some `plain_rows`, most of those are skipped. Only whole chunks are, and the last
        two are read again, so footers and totals are judged among the same rows whichever way the file was read.
        """
        skipped = CHUNK * max(plain_rows // CHUNK - 2, 0)
        rows, start, empty = self.rows(skipped), self.header + 1 + skipped, True
        chunk, following = list(islice(rows, CHUNK)), list(islice(rows, CHUNK))
        while chunk:
            last = list(islice(rows, CHUNK))
            if not last:
                chunk, following = self._without_footer(chunk + following, start), []
            positions, filled_rows = self._checked(chunk, start)
            if filled_rows:
                empty = False
                yield positions, filled_rows
            start, chunk, following = start + len(chunk), following, last
        if empty:
            raise self.problem(f"There are no rows under the header, {listed(self.titles(self.named))}.", self.header)

    def placed_rows(self) -> Iterator[tuple[int, Row]]:
        """The rows of `chunks`, each with its position."""
        for positions, rows in self.chunks():
            yield from zip(positions, rows, strict=True)

    def whole(self) -> tuple[list[int], dict[int, list[str]]]:
        """The position of each row, and the clean cells of each column."""
        positions: list[int] = []
        columns: dict[int, list[str]] = {column: [] for column in self.named}
        if self.index is not None:
            columns[self.index] = []
        for more, rows in self.chunks():
            positions += more
            budget().allow_entries(len(positions), "The table")
            new_cells, all_cells = len(rows) * len(columns), len(positions) * len(columns)
            budget().spend(OPERATIONS_PER_CELL * new_cells, BYTES_PER_CELL * all_cells, "The table")
            for column, cells in columns.items():
                cells += map(itemgetter(column), rows)
        return positions, {column: all_cleaned(cells) for column, cells in columns.items()}

    def _checked(self, rows: list[Row], start: int) -> Chunk:
        """Leaves out the blank rows, and refuses any that does not fit the header."""
        is_regular = set(map(len, rows)) == {len(self.names)} and [""] * len(rows[0]) not in rows
        if is_regular and not any(any(map(itemgetter(column), rows)) for column in self._unnamed(rows[0])):
            return range(start, start + len(rows)), rows
        # In a list of one column, a line of "" is a case with a gap, and not a blank row.
        gap = [""] if self.is_list and len(self.names) == 1 else None
        positions = [at for at, row in enumerate(rows, start) if row and ("".join(row).strip() or row == gap)]
        return positions, [self.fitted(rows[position - start], position) for position in positions]

    def _unnamed(self, row: Row) -> list[int]:
        return [*self._spacers, *range(self.named[-1] + 1, len(row))]

    def fitted(self, row: Row, position: int) -> Row:
        """Refuses a row whose cells do not line up with the header."""
        if len(row) <= self.named[-1]:
            detail = f"The header has {self.named[-1] + 1} cells, and this row has {len(row)}."
            raise self.problem(f"{detail} Is the file cut off, or is this a note that should be deleted?", position)
        for column in self._unnamed(row):
            if row[column].strip():
                detail = f"{quoted(row[column])} is under no name in {self.header_title}."
                advice = "Name its column, or put a cell that holds the separator in double quotes."
                raise self.problem(f"{detail} {advice} Or set header=, names= or separator=.", position, column)
        return row

    def _without_footer(self, rows: list[Row], start: int) -> list[Row]:
        """A footer comes after a blank row. Each of its rows has one cell, of text that is no value further up."""
        tail = [[(column, cell) for column, cell in enumerate(map(cleaned, row)) if cell] for row in rows]
        values: set[tuple[int, str]] = set()
        blocks: list[list[int]] = []
        for place, cells in enumerate(tail):
            is_remark = len(cells) == 1 and cells[0] not in values and _could_be_prose(cells[0][1])
            if is_remark and values and not tail[place - 1]:
                blocks.append([place])
            elif is_remark and blocks:
                blocks[-1].append(place)
            elif cells:
                values.update(cells, *(tail[at] for block in blocks for at in block))
                blocks = []
        for block in blocks:
            first = block[0]
            column, text = tail[first][0]
            usual = max((_wordiness(cell) for its, cell in values if its == column), default=0) + self.is_list
            could_be_data = self.options.layout == "observations" and len(rows[first]) > self.named[-1]
            is_footer = not could_be_data or any(_wordiness(tail[at][0][1]) > usual for at in block)
            if is_footer or block is blocks[-1]:
                remark = f"Line {self.raw.line(start + first)}, {quoted(text)},"
                if is_footer:
                    self._note_once(f"{remark} was taken for the start of a footer.")
                    return rows[:first]
                self._note_once(f"{remark} was counted. If it is a footer, delete it.")
        return rows

    def _note_once(self, note: str) -> None:
        """Some checks read the file again, and so find its footer again."""
        if note not in self.notes:
            self.notes.append(note)


def _could_be_prose(cell: str) -> bool:
    return not is_numeral(cell) and not is_usual_marker(cell)


def _wordiness(text: str) -> int:
    """What tells a remark, such as "Source: a survey", from a value."""
    return text.count(" ") + 2 * text.count(":")


def _top(raw: RawSheet, header: int | None) -> Top:
    """The first rows that are not blank, from the header's line if it is known."""
    top, cells = [], 0
    for position, (row, line) in enumerate(zip(raw.rows(), raw.lines(), strict=False)):
        if len(row) > MOST_COLUMNS:
            raise Problem("too-large", f"Line {line} has {len(row):,} cells; the limit is {MOST_COLUMNS:,}.", line=line)
        if line >= (header or 1) and any(row) and filled(clean := list(map(cleaned, row))):
            top.append((position, clean))
            cells += len(row)
        if len(top) == TOP_ROWS or cells > TOP_CELLS:
            break
    if header and (not top or raw.line(top[0][0]) != header):
        raise invalid(f"No row starts on line {header}, so that is not the header.", "header")
    if not top:
        raise Problem("bad-file", "The file is empty.", line=1)
    return top
