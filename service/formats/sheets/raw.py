"""What a CSV file and a workbook's sheet have in common: rows of cells, each with a place in the file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice

from service.base.problems import Problem
from service.formats.sheets.plain import Block

Row = list[str]


class RawSheet(ABC):
    """Every row as the file has it, before `Sheet` finds the header and the data."""

    separator = ""
    has_row_numbers = False  # Its rows start with their numbers in quotes, as R writes them.
    notes: Sequence[str] = ()  # They say how its bytes were read.

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Each call starts again from the top."""

    def rows_from(self, row: int) -> Iterator[Row]:
        return islice(self.rows(), row, None)

    def plain_blocks(self, row: int, width: int, columns: Sequence[int]) -> Iterator[Block]:
        """Some columns from a row on, while there is a quicker way to read them.

        Each of those rows has `width` cells, and none is blank.
        """
        return iter(())

    @abstractmethod
    def lines(self) -> Iterator[int]:
        """The line on which each row starts."""

    def column_number(self, column: int) -> int:
        return column + 1

    def line(self, row: int) -> int:
        return next((line for position, line in enumerate(self.lines()) if position == row), 1)

    def problem(self, detail: str, row: int, column: int | None = None, code: str = "bad-file") -> Problem:
        return problem_at(detail, self.line(row), None if column is None else self.column_number(column), code)


def problem_at(detail: str, line: int, column: int | None = None, code: str = "bad-file") -> Problem:
    place = f"Line {line}, column {column}" if column else f"Line {line}"
    return Problem(code, f"{place}: {detail}", line=line, column=column)
