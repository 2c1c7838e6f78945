"""The arms of an experiment: which cells of a table count for each, and what an expression is at those cells."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from service.base.limits import budget
from service.base.problems import invalid, listed, quoted, unknown_variable, within
from service.probability.engine.factors import Axis, Node
from service.probability.expressions.evaluation import undefined
from service.probability.expressions.splitting import evaluated
from service.probability.expressions.syntax import Tree, conjunction, parse
from service.probability.expressions.terms import Kind, Term
from service.probability.expressions.variables import Variable
from service.probability.networks.events import Event, conjuncts, event_tree, truth_column
from service.probability.tables.counted import CountedTable
from service.probability.tables.frame import FEWER_TABLES, Frame
from service.probability.tables.table import Table
from service.probability.tables.tally import Tally
from service.probability.values.arrays import Array
from service.probability.values.numbers import Rational
from service.probability.values.scalars import Value, shown

# These are the nanoseconds and bytes of reading one column of a cell. benchmarks/charges.py checks them.
CODE_OPERATIONS, CODE_BYTES = 50, 32
_NO_FACTORS = Node((), ())  # Nothing is summed here, so a variable needs no table.


def with_seen_counts(table: Table) -> CountedTable:
    if not isinstance(table, CountedTable):
        detail = f"Arms are compared by their counts, and {table.title} has only probabilities."
        raise invalid(f"{detail} Give it counts or samples in place of rows.", "source")
    if table.estimated:
        detail = f"The counts in {table.title} are estimated from cases with gaps, so they overstate what is known."
        raise invalid(f"{detail} Compare a table of complete cases.", "source")
    return table


class Arms:
    """The values of the variable `by`, or one arm for the whole table, and the segment of the cases that counts.

    It knows a table's names and values but not its counts. An arm that the segment rules out by name is left out.
    """

    def __init__(self, head: Frame, by: str | None, given: Event | None) -> None:
        self.head = head
        self.by = _variable_of_arms(head, by)
        self.domain = None if self.by is None else head.domains[head.names.index(self.by)]
        with within("given"):
            self.segment = None if given is None else self._tree_of(given)
            self.codes = self._codes_in_segment()
        self.values: Sequence[Value | None] = self.domain.decode(self.codes) if self.domain else [None]

    def __len__(self) -> int:
        return len(self.codes)

    def title(self, position: int) -> str:
        """What a message calls an arm."""
        value = self.values[position]
        return "The table" if value is None else f"The arm {shown(value)}"

    def text_bytes(self, positions: Array) -> int:
        """What long values add when the arms at these positions are written out."""
        return self.domain.text_bytes(lambda: self.codes[positions]) if self.domain else 0

    def position_of(self, value: Any) -> int:
        if self.by is None or self.domain is None:
            raise invalid("The whole table is one arm. Name the variable of the arms in by.")
        code = self.domain.code(self.by, value)
        if code not in self.codes:
            raise invalid("That arm is ruled out by given.")
        return int(self.codes.searchsorted(code))

    def counted_cells(self, tally: Tally) -> Tally:
        """The cells that have cases in the segment."""
        size = len(tally) * len(tally.codes)
        budget().retain(CODE_BYTES * size, "Reading the counts", FEWER_TABLES)
        budget().spend(CODE_OPERATIONS * size, 0, "Reading the counts", FEWER_TABLES)
        tally = tally.where(tally.counts.signs() > 0)
        return tally.where(self.in_segment(tally.codes))

    def in_segment(self, cells: Sequence[Array]) -> Array:
        with within("given"):
            return self._truths(self.segment, cells) if self.segment else np.ones(len(cells[0]), bool)

    def outcome_counts(self, event: Event, tally: Tally) -> Rational:
        """For each arm in turn, its cases with the event and its other cases."""
        cells = self.counted_cells(tally)
        return cells.counts.group_sums(self.outcomes(event, cells.codes), 2 * len(self))

    def outcomes(self, event: Event, cells: Sequence[Array]) -> Array:
        """Which of those counts each of some cells in the segment belongs to."""
        with within("event"):
            return 2 * self.positions(cells) + ~self._truths(self._tree_of(event), cells)

    def positions(self, cells: Sequence[Array]) -> Array:
        """The arm of each of some cells in the segment."""
        if self.by is None:
            return np.zeros(len(cells[0]), np.intp)
        return self.codes.searchsorted(cells[self.head.names.index(self.by)])

    def numbers(self, expression: str, cells: Sequence[Array]) -> Array:
        tree = parse(expression)
        return self._at(cells, lambda variables: evaluated(tree, variables).term.as_number()).numbers.floats()

    def _tree_of(self, event: Event) -> Tree:
        return event_tree(event, self._variables([np.zeros(1, np.intp)] * len(self.head.names)))

    def _truths(self, event: Tree, cells: Sequence[Array]) -> Array:
        return self._at(cells, lambda variables: truth_column(event, variables).term).truths()

    def _at(self, cells: Sequence[Array], evaluate: Callable[[Mapping[str, Variable]], Term]) -> Term:
        """A term for each cell, where it must be defined. With no cells, the expression is only checked."""
        count = len(cells[0])
        if not count:
            for_each_value = [np.arange(max(self.head.sizes)) % size for size in self.head.sizes]
            return evaluate(self._variables(for_each_value))[:0]
        term = evaluate(self._variables(cells))
        if term.worst > Kind.TEXT:
            cell = int(term.kinds.argmax())
            raise undefined(Kind(term.worst), f" at {self.head.describe([column[cell] for column in cells])}")
        return term.rearranged(np.ravel, (count,))

    def _variables(self, cells: Sequence[Array]) -> dict[str, Variable]:
        """They share one axis, over the cells."""
        axis = Axis(len(cells[0]))
        columns = zip(self.head.names, self.head.domains, cells, strict=True)
        return {name: Variable(name, domain, axis, _NO_FACTORS, codes) for name, domain, codes in columns}

    def _codes_in_segment(self) -> Array:
        if self.by is None or self.domain is None:
            return np.zeros(1, np.intp)
        codes = np.arange(len(self.domain))
        on_arms = [each for each in conjuncts(self.segment) if {*each.names()} == {self.by}] if self.segment else []
        if not on_arms:
            return codes
        cells = [codes if name == self.by else np.zeros_like(codes) for name in self.head.names]
        codes = codes[self._truths(conjunction(on_arms), cells)]
        if not len(codes):
            raise invalid(f"It rules out every value of {quoted(self.by)}, so no arm is left.")
        return codes


def _variable_of_arms(head: Frame, by: str | None) -> str | None:
    if by is not None and by not in head.names:
        raise unknown_variable(by, head.names, "by")
    if by is None and len(head.given) > 1:
        raise invalid(f"The table is given {listed(head.given)}. Say in by which of them has the arms.", "by")
    return by or next(iter(head.given), None)
