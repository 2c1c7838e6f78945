"""What a CSV file and a workbook's sheet have in common: rows of cells, each with a place in the file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain

from service.base.problems import Problem
from service.probability.tables.frame import allow_rows

Row = list[str]


class Grid(ABC):
    separator = ""
    has_row_numbers = False  # In quotes, as R writes them.
    notes: Sequence[str] = ()  # About how its bytes were read.

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """From the top, each time that it is called."""

    @abstractmethod
    def lines(self) -> Iterator[int]:
        """The line on which each row starts."""

    def column_number(self, column: int) -> int:
        return column + 1

    def line(self, row: int) -> int:
        return next((line for position, line in enumerate(self.lines()) if position == row), 1)

    def problem(self, detail: str, row: int, column: int | None = None, code: str = "bad-file") -> Problem:
        return located(detail, self.line(row), None if column is None else self.column_number(column), code)


def allow_text(rows: Sequence[Sequence[str]]) -> None:
    """Before they are written. Until then, rows share their cells, however long."""
    allow_rows(0, 0, text=sum(map(len, chain.from_iterable(rows))))


def located(detail: str, line: int, column: int | None = None, code: str = "bad-file") -> Problem:
    place = f"Line {line}, column {column}" if column else f"Line {line}"
    return Problem(code, f"{place}: {detail}", line=line, column=column)
