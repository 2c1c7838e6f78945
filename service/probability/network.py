"""A source compiled: checked, with each variable on an axis and each table a node of factors."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from service.probability.arrays import Array
from service.probability.cache import Cache
from service.probability.definitions import Defined, defined, pruned
from service.probability.engine.factors import Axis, Factor, Function, Node, ancestry, function, scope_of, size_of
from service.probability.engine.inference import Engine
from service.probability.expressions.splitting import evaluated
from service.probability.lazy import lazy
from service.probability.limits import budget
from service.probability.numbers import ONE, Numbers
from service.probability.problems import (
    Problem,
    first_repeat,
    invalid,
    listed,
    quoted,
    suggestion,
    unknown_variable,
    within,
)
from service.probability.sources import Definition, Part, allow_parts, replaced
from service.probability.tables.grids import Grid, grids_of, outgrown
from service.probability.tables.table import Frame, Table
from service.probability.values import outcome
from service.probability.variables import Variable

DENSE_PER_ROW = 8  # A table with more combinations than this for each row is compiled row by row.
DENSE_ANYWAY = 256
EVENT_BYTES = 2**17


@dataclass(frozen=True, eq=False)
class Placement:
    """Where a table went: its factor and, if it is compiled row by row, the axis over its rows."""

    table: Table
    factor: Factor
    rows: Axis | None
    groups: Array | None  # For each combination of the parents' values, the table's, unless they are the same.


class Network:
    """Never changed once built, so requests share it. One that will be `reused` plans further ahead."""

    def __init__(self, parts: Sequence[Part], reused: bool = False) -> None:
        allow_parts(parts)
        self.events = Cache(EVENT_BYTES)  # Compiled expressions, which go when it does.
        self.parts = parts
        self.variables: dict[str, Variable] = {}
        self.placements: dict[str, Placement] = {}
        self._nodes: list[Node] = []
        self.has_gaps = False  # Whether a table lacks a distribution for a parent's impossible value.
        self.engine = Engine()
        for part in _parents_first(parts):
            if isinstance(part, Table):
                self._add_table(part)
            else:
                self._add_definition(part)
        self._prune()
        self.variables = {name: self.variables[name] for part in parts for name in part.variables}
        self.engine = Engine(self._nodes, reused)
        self.has_hazards = any(variable.hazards for variable in self.variables.values())
        self.inexact = next((part for part in parts if isinstance(part, Table) and part.inexact), None)

    @lazy
    def factors(self) -> set[Factor | Function]:
        return set(ancestry(self._nodes))

    @lazy
    def grids(self) -> list[tuple[Grid, Placement]]:
        """The grids that can be outgrown, each with the place of its table."""
        placements = dict.fromkeys(self.placements.values())
        return [(grid, each) for each in placements for grid in grids_of(each.table) if grid.is_continuous]

    @lazy
    def outgrown(self) -> dict[Factor | Function, Problem]:
        """The refusal for each distribution that has outgrown its grid, by its factor."""
        placements = dict.fromkeys(placement for _, placement in self.grids)
        return {each.factor: problem for each in placements if (problem := outgrown(each.table))}

    def variable(self, name: str, *place: str | int) -> Variable:
        try:
            return self.variables[name]
        except KeyError:
            raise unknown_variable(name, self.variables, *place) from None

    def select(self, names: Sequence[str] | None, field: str = "variables") -> list[Variable]:
        """The variables that a field of the request names, or all of them."""
        if names is None:
            return list(self.variables.values())
        if len(set(names)) < len(names):
            repeat = first_repeat(names)
            raise invalid(f"{quoted(names[repeat])} is listed twice.", field, repeat)
        return [self.variable(name, field, position) for position, name in enumerate(names)]

    def intervened(self, do: Mapping[str, Any]) -> "Network":
        """With the table of each variable in `do` replaced by certainty."""
        certainties = []
        for name, value in do.items():
            with within("do", name):
                domain = self.variable(name).whole.domain
                if name in self.placements and len(sharing := self.placements[name].table.variables) > 1:
                    raise invalid(
                        f"{listed(sharing)} share a table, so which causes which is unknown. "
                        "Write them as one table each, or use override."
                    )
                frame = Frame.of((), [name], [domain], [np.array([domain.code(name, value)])])
                certainties.append(Table(frame, ONE))
        return Network(replaced(self.parts, certainties))

    def lookup(self, table: Table, position: int) -> Array | None:
        """A table's code for each value of one of its given variables: -1 for an impossible one that it lacks.

        None if they are the same.
        """
        parent = self.variables[table.given[position]].whole
        codes = table.frame.domains[position].codes_of(parent.domain)
        if codes is None or codes.min() >= 0:
            return codes
        own = parent.on_own_axis()
        possible = self.engine.possible({own.axis: own.node})[own.axis]
        if (uncovered := (codes < 0) & possible).any():
            value = outcome([parent.name], [parent.domain.values[int(np.argmax(uncovered))]])
            known = listed(table.frame.domains[position].spellings)
            raise Problem("incompatible-tables", f"{value} is possible, but {table.title} covers only {known}.")
        return codes

    def _parent(self, name: str) -> Variable:
        self.engine.check(self.variables[name].hazards)
        return self.variables[name].whole.on_own_axis()

    def _add_table(self, table: Table) -> None:
        frame = table.frame
        parents = [self._parent(name) for name in frame.given]
        lookups = [self.lookup(table, position) for position in range(len(parents))]
        self.has_gaps |= any(codes is not None and codes.min() < 0 for codes in lookups)
        given_axes = [parent.axis for parent in parents]
        domains = frame.domains[len(parents) :]
        groups = _groups(frame, lookups)
        factors: list[Factor | Function]
        most_entries = min(max(DENSE_PER_ROW * len(frame), DENSE_ANYWAY), budget().limits.max_entries)
        if frame.listed is None or math.prod(frame.sizes) <= most_entries:
            rows, axes = None, [Axis(len(domain)) for domain in domains]
            if frame.listed is not None or groups is not None:
                budget().keep(32 * size_of(given_axes + axes), "The table", "Use fewer or smaller tables.")
            exactly = partial(_dense, table, groups, exact=True) if table.is_rounded else None
            factor = Factor(given_axes + axes, _dense(table, groups), exactly)
            factors = [factor]
            homes: Iterable[tuple[Axis, Array | None]] = [(axis, None) for axis in axes]
        else:
            rows, factor, factors = _row_factors(table, given_axes, groups)
            homes = [(rows, codes.astype(np.intp)) for codes in frame.listed[len(parents) :]]
        node = Node(factors, [parent.node for parent in parents])
        self._nodes.append(node)
        placement = Placement(table, factor, rows, groups)
        for name, domain, (axis, codes) in zip(frame.variables, domains, homes, strict=True):
            self.variables[name] = Variable(name, domain, axis, node, codes)
            self.placements[name] = placement

    def _add_definition(self, definition: Definition) -> None:
        with within(*definition.place):
            result = evaluated(definition.tree, self.variables)
        variable = defined(definition, result, self.engine)
        self._nodes.append(variable.node)
        self.variables[definition.name] = variable

    def _prune(self) -> None:
        variables = [variable for variable in self.variables.values() if isinstance(variable, Defined)]
        possible = self.engine.possible({variable.axis: variable.node for variable in variables})
        for variable in variables:
            self.variables[variable.name] = pruned(variable, possible[variable.axis], self.engine)


def _groups(frame: Frame, lookups: Sequence[Array | None]) -> Array | None:
    """For each combination of the parents' values, the table's. None where they are in the same order."""
    if all(codes is None for codes in lookups):
        return None
    pairs = zip(lookups, frame.sizes, strict=False)
    columns = [np.arange(size) if codes is None else np.maximum(codes, 0) for codes, size in pairs]
    budget().allow_entries(math.prod(map(len, columns)), f"Over its parents' values, {quoted(frame.variables[0])}")
    groups = np.zeros(1, np.intp)
    for codes, size in zip(columns, frame.sizes, strict=False):
        groups = (groups[:, None] * size + codes).ravel()
    return groups


def _dense(table: Table, groups: Array | None, exact: bool = False) -> Numbers:
    numbers = table.dense(exact)
    return numbers if groups is None else numbers.reshape(math.prod(table.frame.given_sizes), -1)[groups]


def _row_factors(
    table: Table, given_axes: Sequence[Axis], groups: Array | None
) -> tuple[Axis, Factor, list[Factor | Function]]:
    """An axis over the rows, tied by functions to the parents' combination that each row is for."""
    frame = table.frame
    rows = Axis(len(frame))
    factor = Factor([rows], table.probabilities, partial(table.numbers, exact=True))
    factors: list[Factor | Function] = [factor]
    combinations = math.prod(frame.given_sizes)
    if combinations > 1:
        is_direct = groups is None and len(scope_of(given_axes)) == 1
        group = scope_of(given_axes)[0] if is_direct else Axis(combinations)
        factors.append(function([rows], group, frame.groups()))
        if not is_direct:
            factors.append(function(given_axes, group, np.arange(combinations) if groups is None else groups))
    return rows, factor, factors


def _parents_first(parts: Sequence[Part]) -> list[Part]:
    owner: dict[str, Part] = {}
    for part in parts:
        for name in part.variables:
            if name in owner:
                place = part.place if isinstance(part, Definition) else ()
                detail = f"{quoted(name)} is defined twice. To use a table twice, rename its variables."
                raise Problem("incompatible-tables", detail, *place)
            owner[name] = part
    sorter: TopologicalSorter[Part] = TopologicalSorter()
    for part in parts:
        given = part.given
        for name in given:
            if name in owner:
                continue
            if isinstance(part, Definition):
                raise unknown_variable(name, owner, *part.place)
            detail = f"No table defines {quoted(name)}, which {part.title} is given. {suggestion(name, owner)}"
            raise Problem("incompatible-tables", detail)
        sorter.add(part, *map(owner.__getitem__, given))
    try:
        return list(sorter.static_order())
    except CycleError as error:
        path = " -> ".join(quoted(part.variables[0]) for part in error.args[1][:20])
        raise Problem("incompatible-tables", f"The tables form a cycle: {path}.") from None
