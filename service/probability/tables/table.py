"""The one shape that goes in and comes out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from service.probability.arrays import Array, grid, row_keys, run_starts, unravelled
from service.probability.lazy import lazy
from service.probability.limits import budget
from service.probability.numbers import Numbers, Real
from service.probability.problems import invalid, quoted
from service.probability.values import Domain, Value, outcome
from service.probability.written import as_written, write_cells

BYTES_PER_TEXT_BYTE = 6  # Escapes, a buffer that grows by doubling, and its copy.


@dataclass(frozen=True, eq=False)
class Frame:
    """A table without its numbers. Rows follow the values' order, the first column slowest."""

    given: tuple[str, ...]
    variables: tuple[str, ...]
    domains: tuple[Domain, ...]  # Of the given variables, then of the others.
    listed: Sequence[Array] | None = None  # A column of codes a name, or None for every combination.

    @staticmethod
    def of(
        given: Sequence[str], variables: Sequence[str], domains: Sequence[Domain], codes: Sequence[Array]
    ) -> "Frame":
        """From distinct rows that are already in order."""
        complete = len(codes[0]) == math.prod(map(len, domains))
        return Frame(tuple(given), tuple(variables), tuple(domains), None if complete else codes)

    @property
    def names(self) -> tuple[str, ...]:
        return self.given + self.variables

    @lazy
    def sizes(self) -> tuple[int, ...]:
        return tuple(map(len, self.domains))

    @property
    def given_sizes(self) -> tuple[int, ...]:
        return self.sizes[: len(self.given)]

    @property
    def width(self) -> int:
        """How many outcomes each distribution has."""
        return math.prod(self.sizes[len(self.given) :])

    def __len__(self) -> int:
        return math.prod(self.sizes) if self.listed is None else len(self.listed[0])

    def codes(self) -> Sequence[Array]:
        return grid(self.sizes) if self.listed is None else self.listed

    def groups(self) -> Array:
        """For each row, the position of its combination of given values."""
        if self.listed is None:
            return np.arange(len(self)) // self.width
        return row_keys(self.listed[: len(self.given)], self.given_sizes, len(self))

    def starts(self) -> Array:
        """The first row of each distribution."""
        if self.listed is None:
            return np.arange(0, len(self), self.width)
        return run_starts(self.groups())

    def text_bytes(self) -> int:
        """What long values add when the rows are written out."""
        codes = cache(self.codes)
        return sum(domain.text_bytes(lambda n=n: codes()[n]) for n, domain in enumerate(self.domains))  # type: ignore[misc]

    def keep(self) -> None:
        """Account for a table on this frame: its codes, and its numbers in fractions, floats and logs."""
        budget().keep(len(self) * (32 + 8 * len(self.listed or ())), "The table", "Use fewer or smaller tables.")

    def columns(self) -> list[list[Any]]:
        return [domain.decode(codes) for domain, codes in zip(self.domains, self.codes(), strict=True)]

    def describe(self, codes: Sequence[Any]) -> str:
        """The values that the codes of the first few columns stand for, for a message."""
        values = [domain.values[int(code)] for domain, code in zip(self.domains, codes, strict=False)]
        return outcome(self.names[: len(values)], values)

    def values_at(self, row: int) -> list[Value]:
        codes = [column[row] for column in self.listed] if self.listed else unravelled(np.array(row), self.sizes)
        return [domain.values[int(code)] for domain, code in zip(self.domains, codes, strict=True)]

    def describe_row(self, row: int, columns: int | None = None) -> str:
        return outcome(self.names[:columns], self.values_at(row)[:columns])

    def missing_given(self) -> str | None:
        """The first combination of given values that has no row."""
        if self.listed is None or len(starts := self.starts()) == math.prod(self.given_sizes):
            return None
        expected = unravelled(np.arange(len(starts) + 1), self.given_sizes)
        differs = np.any([want[:-1] != have[starts] for want, have in zip(expected, self.listed, strict=False)], 0)
        first = int(np.argmax(np.append(differs, True)))
        return self.describe([column[first] for column in expected])

    def hidden_values(self) -> dict[str, list[Any]]:
        """The domains that the rows alone would not give back, whole and in order."""
        hidden = {}
        for name, domain, codes in zip(self.names, self.domains, self.listed or (), strict=False):
            highest = np.maximum.accumulate(codes.astype(np.int64))
            if highest[0] > 0 or highest[-1] < len(domain) - 1 or (np.diff(highest) > 1).any():
                hidden[name] = domain.values
        return hidden


@dataclass(frozen=True, eq=False)
class Table:
    """A distribution for each combination of the given values: a probability for each row of a frame."""

    frame: Frame
    probabilities: Numbers
    description: str = ""
    inexact: bool = False  # Made by a formula or a fit that has no result in fractions.
    counted: bool = False  # Its probabilities are shares of observed cases, so its values are never a grid.
    notes: tuple[str, ...] = field(default=())  # What was done to the input. Not part of the content.

    @property
    def given(self) -> tuple[str, ...]:
        return self.frame.given

    @property
    def variables(self) -> tuple[str, ...]:
        return self.frame.variables

    @property
    def is_rounded(self) -> bool:
        return isinstance(self.probabilities, Real)

    @property
    def title(self) -> str:
        return f"the table of {', '.join(map(quoted, self.variables[:5]))}"

    def renamed(self, names: Mapping[str, str]) -> "Table":
        given, variables = (tuple(names.get(name, name) for name in part) for part in (self.given, self.variables))
        check_names(given, variables)
        return replace(self, frame=replace(self.frame, given=given, variables=variables))

    def numbers(self, exact: bool) -> Numbers:
        """The probabilities, as fractions if `exact` and as floats if not."""
        return self._fractions if exact else self._floats

    @lazy
    def _fractions(self) -> Numbers:
        """A rounded number counts as the decimal that it is written as."""
        return as_written(self.probabilities).normalized(self.frame.starts()) if self.is_rounded else self.probabilities

    @lazy
    def _floats(self) -> Numbers:
        return self.probabilities.real()

    def dense(self, exact: bool = False) -> Numbers:
        """The probability of every combination of values, flat, the first column slowest."""
        frame, numbers = self.frame, self._fractions if exact else self.probabilities
        if frame.listed is None:
            return numbers
        return numbers.placed(row_keys(frame.listed, frame.sizes, len(frame)), math.prod(frame.sizes))

    def marginal(self, variable: str) -> Numbers:
        """Of one of a distribution's variables."""
        frame = self.frame
        if len(frame.names) == 1:
            return self.dense()
        position = frame.names.index(variable)
        return self.numbers(exact=False).totals(frame.codes()[position], frame.sizes[position])

    def document(self, exact: bool = False) -> dict[str, Any]:
        frame = self.frame
        allow_rows(len(frame), len(frame.names) + 1, text=frame.text_bytes())
        document: dict[str, Any] = {"given": frame.given} if frame.given else {}
        document["variables"] = frame.variables
        if values := frame.hidden_values():
            document["values"] = values
        cells = write_cells(self.probabilities, exact)
        document["rows"] = list(zip(*frame.columns(), cells, strict=True))
        if self.is_rounded and str in set(map(type, cells)):
            document["rounded"] = True
        if self.inexact:
            document["inexact"] = True
        if self.counted:
            document["counted"] = True
        if self.description:
            document["description"] = self.description
        return document


def check_names(given: Sequence[str], variables: Sequence[str]) -> None:
    if not variables:
        raise invalid("A table needs at least one variable.")
    seen: set[str] = set()
    for name in (*given, *variables):
        if not 1 <= len(name) <= 200:
            raise invalid(f"A variable's name has 1 to 200 characters, and {quoted(name)} has {len(name)}.")
        if name in seen:
            raise invalid(f"The table names {quoted(name)} twice.")
        seen.add(name)


def allow_rows(rows: float, columns: int, what: str = "The table", advice: str = "", text: int = 0) -> None:
    """Refuse rows that are too many to hold, or to write out. `text` is the bytes that long values add."""
    budget().allow_entries(rows, what, advice)
    if text:
        budget().keep(BYTES_PER_TEXT_BYTE * text, "The text of the answer", advice)
    budget().spend(rows * (200 + 60 * columns), rows * (100 + 36 * columns), what, advice)
