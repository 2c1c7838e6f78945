"""CSV, with any usual separator."""

import codecs
import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from service.base.limits import budget
from service.base.problems import Problem
from service.formats.sheets.cells import Text, with_mark
from service.formats.sheets.plain import Block, plain_block
from service.formats.sheets.raw import RawSheet, Row, problem_at
from service.formats.text import decoded
from service.probability.tables.frame import BYTES_PER_TEXT_BYTE

SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " ", "none": "\0"}
SAMPLE_CHARACTERS, SAMPLE_ROWS = 2**18, 200
ROWS_AT_ONCE = 64
LEAST_PLAIN_BYTES = 2**16  # A shorter file is read sooner by the csv module.
# These size a block of plain lines. Each column costs some calls to numpy, so a wider file has longer blocks.
PLAIN_BYTES_PER_COLUMN, MOST_PLAIN_BYTES = 2**16, 2**22
SCRATCH_PER_PLAIN_BYTE = 32
FOOTER_LINES = 64  # The last lines are left to the csv module, so that a footer does not cost a whole block its speed.
CELLS_WRITTEN_AT_ONCE = 2**14
# These are nanoseconds and bytes, which benchmarks/charges.py checks.
OPERATIONS_PER_BYTE, OPERATIONS_PER_LINE = 20, 300
OPERATIONS_PER_WRITTEN_CELL, OPERATIONS_PER_WRITTEN_CHARACTER = 200, 15
BYTES_PER_WRITTEN_BYTE = 1.25  # The file's buffer grows by an eighth at a time, and quotes may be added.
LONGEST_CHARACTER = 4  # Bytes, in UTF-8.
_LINE_END = re.compile(rb"\r\n?|\n")
_OTHER_SEPARATOR = re.compile("[\t;|]")
_DECLARATION = re.compile(r'"?sep=([\t;|, :])"?[\t;, ]*(?=[\r\n])')  # Excel's first line.
_ROW_NUMBERS = re.compile(r'"[^\r\n]*+[\r\n]++"[0-9]++"')
_SPACE_AFTER_QUOTES = re.compile(r'^"[^"\r\n]*+" ++\S', re.MULTILINE)  # A file of one column has no such line.
_ONE_COLUMN_OF_DECIMAL_COMMAS = re.compile(r"[^\t;|,\r\n]++(?=[^,]*+,)(?:[\r\n]++-?[0-9]*+,?[0-9]*+)++")


class Delimited(RawSheet):
    def __init__(self, data: bytes, charset: str | None, separator: str | None, one_column: bool = True) -> None:
        """In a layout that can have just `one_column`, spaces are taken for separators only after quotes."""
        if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            raise Problem("bad-file", "This is a workbook, not CSV. Send an .xlsx file with format=xlsx.")
        text, self.notes = decoded(data, charset)
        if declared := _DECLARATION.match(text):
            text, separator = text[declared.end() :], separator or declared[1]
        self.separator = separator or _separator(text[:SAMPLE_CHARACTERS], one_column)
        if self.separator != " ":
            text = _without_padding(text, self.separator)
        self.has_row_numbers = bool(_ROW_NUMBERS.match(text))
        self.data = text.encode()  # A StringIO would take four bytes a character.
        self._after_plain_rows = range(0)  # The rows that follow one that `plain_blocks` has read.
        self._plain_end = 0  # Where the last of those starts in the data.
        _allow_lines(self.data)

    def _reader(self, offset: int = 0) -> Any:
        file = io.BytesIO(self.data)
        file.seek(offset)
        return _reader(io.TextIOWrapper(file, "utf-8", newline=""), self.separator)

    def rows(self) -> Iterator[Row]:
        return self._rows_at(0)

    def rows_from(self, row: int) -> Iterator[Row]:
        if row not in self._after_plain_rows:
            return super().rows_from(row)
        offset = self._plain_end
        for _ in range(row, self._after_plain_rows[-1]):  # Each plain row is one line.
            offset = self.data.rfind(b"\n", 0, offset - 1) + 1
        return self._rows_at(offset)

    def _rows_at(self, offset: int) -> Iterator[Row]:
        return chain.from_iterable(self._blocks(offset))  # A generator of rows would be slower.

    def plain_blocks(self, row: int, width: int, columns: Sequence[int]) -> Iterator[Block]:
        data = self.data
        if len(data) < LEAST_PLAIN_BYTES or self.separator in (SEPARATORS["space"], SEPARATORS["none"]):
            return
        line_starts = chain([0], (end.end() for end in _LINE_END.finditer(data)))
        start, stop = next(islice(line_starts, self.line(row) - 1, None), len(data)), len(data)
        for _ in range(FOOTER_LINES + 1):
            stop = max(data.rfind(b"\n", 0, stop), 0)
        size = min(PLAIN_BYTES_PER_COLUMN * width, MOST_PLAIN_BYTES)
        height = 0
        while end := data.rfind(b"\n", start, min(start + size, stop + 1)) + 1:
            budget().spend(0, SCRATCH_PER_PLAIN_BYTE * (end - start), "The file")
            if not (block := plain_block(data[start:end], self.separator, width, columns)):
                return
            height += len(block.cells[0])
            self._after_plain_rows = range(row + 1, row + height + 1)
            self._plain_end = start = end
            yield block

    def _blocks(self, offset: int) -> Iterator[list[Row]]:
        reader = self._reader(offset)
        try:
            while block := list(islice(reader, ROWS_AT_ONCE)):
                yield block
        except csv.Error as error:
            cause = "A cell is too long, or a quote" if "limit" in str(error) else "A quote"
            detail = f'{cause} is not closed at the end of its cell. Inside quotes, write " as "".'
            advice = "If the cells are separated by something else, name it, as in separator=space."
            raise problem_at(f"{detail} {advice}", deque(self.lines(), 1).pop()) from None

    def lines(self) -> Iterator[int]:
        reader = self._reader()
        yield 1
        with suppress(csv.Error):
            for _ in reader:
                yield reader.line_num + 1


def _allow_lines(data: bytes) -> None:
    end = b"\n" if b"\n" in data else b"\r"
    if (lines := data.count(end)) > budget().limits.max_entries:
        bare = data.translate(None, b'\r\t;|, "'.replace(end, b""))
        budget().allow("max_entries", 2 * bare.count(3 * end), "The file has at least {} blank rows", "Delete them.")
    budget().spend(OPERATIONS_PER_BYTE * len(data) + OPERATIONS_PER_LINE * lines, 0, "The file")


def _reader(lines: Iterator[str], separator: str) -> Any:
    # Unless it is strict, an unclosed quote swallows the rest of the file.
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)


def _without_padding(text: str, separator: str) -> str:
    """Spaces after a closing quote are more than a strict reader takes."""
    if '"' not in text or '" ' not in text:  # One character is found far sooner than two.
        return text
    return re.sub(rf'(?<![^{separator}\r\n])( *+"(?:[^"]++|"")*+") *', r"\1", text)


def _separator(sample: str, one_column: bool) -> str:
    """The one that splits the most rows alike. A tie goes against the comma, which may be a decimal mark."""
    if _ONE_COLUMN_OF_DECIMAL_COMMAS.fullmatch(sample):
        return SEPARATORS["none"]
    scores = {candidate: _rows_split_alike(sample, candidate) for candidate in "\t;|," if candidate in sample}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    may_be_spaces = not one_column or _SPACE_AFTER_QUOTES.search(sample)
    return " " if may_be_spaces and _rows_split_alike(sample, " ") > 1 else ","


def _rows_split_alike(sample: str, separator: str) -> int:
    widths: list[int] = []
    sample = sample if separator == " " else _without_padding(sample, separator)
    with suppress(csv.Error):
        widths.extend(map(len, islice(filter(None, _reader(io.StringIO(sample, newline=""), separator)), SAMPLE_ROWS)))
    split = [width for width in widths if width > 1]
    if not split or 3 * len(split) < len(widths) - widths.index(split[0]):
        return 0  # The character only occurs inside some values.
    ((width, count),) = Counter(split).most_common(1)
    return count + (split[0] == width - 1)  # R's header is one cell short.


def write(rows: Sequence[Sequence[str]]) -> bytes:
    """In blocks, so that only the finished file is held whole."""
    cells = sum(map(len, rows))
    characters = sum(map(len, chain.from_iterable(rows)))
    # An answer stays in memory until its client has read it, so a file gets no more room than JSON would.
    budget().allow("max_memory_bytes", BYTES_PER_TEXT_BYTE * characters, "The text of the answer counts as {} bytes")
    is_ascii = all(map(str.isascii, chain.from_iterable(rows)))
    size = cells + len(rows) + characters * (1 if is_ascii else LONGEST_CHARACTER)
    operations = OPERATIONS_PER_WRITTEN_CELL * cells + OPERATIONS_PER_WRITTEN_CHARACTER * characters
    budget().retain(int(BYTES_PER_WRITTEN_BYTE * size), "The text of the answer")
    budget().spend(operations, 0, "Writing the file")
    # Quotes keep other separators from being taken for this file's.
    needs_quotes = any(_OTHER_SEPARATOR.search("".join(chain.from_iterable(block))) for block in _in_blocks(rows))
    file = io.BytesIO()
    if not is_ascii:
        file.write(codecs.BOM_UTF8)  # Excel reads UTF-8 only after a byte-order mark.
    for block in _in_blocks(rows):
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL if needs_quotes else csv.QUOTE_MINIMAL)
        writer.writerows(_with_marks(block))
        file.write(text.getvalue().encode())
    return file.getvalue()


def _in_blocks(rows: Sequence[Sequence[str]]) -> Iterator[Sequence[Sequence[str]]]:
    step = 1 + CELLS_WRITTEN_AT_ONCE // max(map(len, rows), default=1)
    for start in range(0, len(rows), step):
        budget().stop_if_abandoned()
        yield rows[start : start + step]


def _with_marks(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    if Text not in set(map(type, chain.from_iterable(rows))):
        return rows
    return [[with_mark(cell) if type(cell) is Text else cell for cell in row] for row in rows]
