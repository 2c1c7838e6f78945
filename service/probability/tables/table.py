"""A table with a probability in each row, which is what most requests send and most answers give."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NotRequired, TypedDict

import numpy as np

from service.base.lazy import lazy
from service.base.limits import budget
from service.probability.engine.inference import Engine
from service.probability.expressions.variables import Variable
from service.probability.tables.compiling import compile_table
from service.probability.tables.frame import BYTES_PER_ENTRY, BYTES_PER_OBJECT, Frame, allow_rows
from service.probability.tables.part import CompiledPart, Part
from service.probability.values.arrays import row_keys
from service.probability.values.domains import Domain
from service.probability.values.integers import WORD_BITS
from service.probability.values.notation import as_fractions, write_cells
from service.probability.values.numbers import Numbers, Rational, Rounded
from service.probability.values.scalars import Value

BYTES_PER_LONG_FRACTION = 80  # Two of Python's integers, apart from their digits.
DOCUMENT_OPERATIONS = 50_000  # To write a table out, however small it is. benchmarks/charges.py checks it.


class TableDocument(TypedDict):
    given: NotRequired[Sequence[str]]
    variables: Sequence[str]
    values: NotRequired[dict[str, list[Value] | dict[str, list[Value]]]]
    rows: list[tuple[Value, ...]]
    rounded: NotRequired[bool]
    inexact: NotRequired[bool]
    counted: NotRequired[bool]
    counts: NotRequired[list[tuple[Value, ...]]]
    smoothing: NotRequired[Value]
    estimated: NotRequired[bool]
    description: NotRequired[str]


@dataclass(frozen=True, eq=False)
class Table(Part):
    """A distribution for each combination of the given values: a probability for each row of a frame."""

    frame: Frame
    probabilities: Numbers
    description: str = ""
    inexact: bool = False  # The API's flag: its true numbers were lost to rounding, so it has no exact answers.
    counted: bool = False  # Its probabilities are shares of observed cases, so its values are never a grid.
    notes: tuple[str, ...] = ()

    @property
    def given(self) -> tuple[str, ...]:
        return self.frame.given

    @property
    def variables(self) -> tuple[str, ...]:
        return self.frame.variables

    @property
    def domains(self) -> tuple[Domain, ...]:
        return self.frame.domains

    @property
    def row_count(self) -> int:
        return len(self.frame)

    @property
    def is_rounded(self) -> bool:
        return isinstance(self.probabilities, Rounded)

    def with_rows(self, frame: Frame, probabilities: Numbers) -> "Table":
        """A plain table, even if this one keeps counts, since those would no longer give its probabilities."""
        return Table(frame, probabilities, self.description, self.inexact, self.counted)

    def domain_of(self, name: str) -> Domain:
        return self.domains[(*self.given, *self.variables).index(name)]

    def compile(self, variables: Mapping[str, Variable], engine: Engine) -> CompiledPart:
        return compile_table(self, variables, engine)

    def as_table(self) -> "Table":
        return self

    def footprint(self) -> int:
        numbers = self.probabilities
        return footprint_of(self.frame, len(self.frame), numbers.bits if isinstance(numbers, Rational) else 0)

    def renamed(self, names: Mapping[str, str]) -> "Table":
        return replace(self, frame=self.frame.renamed(names))

    def numbers(self, exact: bool) -> Numbers:
        """The probabilities, exact or rounded."""
        return self._fractions if exact else self._rounded

    @lazy
    def _fractions(self) -> Numbers:
        """A rounded number counts as the decimal that it is written as."""
        if not self.is_rounded:
            return self.probabilities
        return as_fractions(self.probabilities).normalized(self.frame.starts())

    @lazy
    def _rounded(self) -> Numbers:
        return self.probabilities.rounded()

    def dense(self, exact: bool = False) -> Numbers:
        """The probability of every combination of values, flat, the first column slowest."""
        frame = self.frame
        numbers = self._fractions if exact else self.probabilities
        if frame.listed is None:
            return numbers
        return numbers.placed(row_keys(frame.listed, frame.sizes, len(frame)), math.prod(frame.sizes))

    def allows_all_of(self, other: "Table") -> bool:
        """Whether every row that is positive in another table on the same frame is positive here."""
        return bool(np.all(self.probabilities.signs() >= other.probabilities.signs()))

    def marginal(self, variable: str) -> Numbers:
        """Of one of a distribution's variables."""
        frame = self.frame
        if len(frame.names) == 1:
            return self.dense()
        position = frame.names.index(variable)
        return self.numbers(exact=False).group_sums(frame.codes()[position], frame.sizes[position])

    def document(self, exact: bool = False) -> TableDocument:
        frame = self.frame
        budget().spend(DOCUMENT_OPERATIONS, 0, "The table")
        allow_rows(len(frame), len(frame.names) + 1, text=frame.text_bytes())
        cells = write_cells(self.probabilities, exact)
        rows = list(zip(*frame.columns(), cells, strict=True))
        document: TableDocument = {"variables": frame.variables, "rows": rows}
        if values := frame.hidden_values():
            document = {"variables": frame.variables, "values": values, "rows": rows}
        if frame.given:
            document = {"given": frame.given, **document}
        if self.is_rounded and str in set(map(type, cells)):
            document["rounded"] = True
        if self.inexact:
            document["inexact"] = True
        if self.counted:
            document["counted"] = True
        if self.description:
            document["description"] = self.description
        return document


def footprint_of(frame: Frame, rows: int, bits: int) -> int:
    """Of a table with so many rows, whose fractions are so long."""
    entry = BYTES_PER_ENTRY
    if bits > WORD_BITS:
        entry += BYTES_PER_LONG_FRACTION + 2 * bits // 8
    return BYTES_PER_OBJECT + frame.footprint() + entry * rows
