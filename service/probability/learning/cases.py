"""Cases: what was seen of some variables, row by row. JSON and spreadsheets both become this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from service.base.problems import Problem
from service.probability.values.arrays import Array, ranked, row_keys
from service.probability.values.domains import Domain
from service.probability.values.numbers import Rational

GAP = -1  # The code of a value that was not observed.
Locate = Callable[[Problem, int, str | None], Problem]  # Points a problem at a row, and perhaps at one of its columns.


class Column(NamedTuple):
    """A code below GAP says that the value was one of several: GAP - 1 stands for the first of `choices`."""

    domain: Domain
    codes: Array
    choices: Sequence[Sequence[int]] = ()


def _nowhere(problem: Problem, row: int, name: str | None) -> Problem:
    return problem


@dataclass(frozen=True, eq=False)
class Cases:
    columns: Mapping[str, Column]
    times: Rational  # What each row counts for, over one denominator.
    locate: Locate = _nowhere
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.times)

    def taken(self, rows: Array) -> "Cases":
        """Some of its rows, by position."""
        columns = {name: column._replace(codes=column.codes[rows]) for name, column in self.columns.items()}
        return Cases(columns, self.times[rows], lambda problem, row, name: self.locate(problem, int(rows[row]), name))

    def distinct(self) -> "Cases":
        """With equal rows as one, in an order that does not depend on theirs."""
        columns = self.columns.values()
        lowest = [GAP - len(column.choices) for column in columns]
        codes = [column.codes - low for column, low in zip(columns, lowest, strict=True)]
        sizes = [len(column.domain) - low for column, low in zip(columns, lowest, strict=True)]
        holders, ranks = ranked(row_keys(codes, sizes, len(self)))
        return replace(self.taken(holders), times=self.times.group_sums(ranks, len(holders)))
