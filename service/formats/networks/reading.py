"""From what a file declares to a model. Every network format comes through here."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import prod

from service.base.limits import budget
from service.base.problems import Problem, quoted, suggestion
from service.formats.values import typed
from service.probability.networks.sources import Model
from service.probability.tables.frame import Frame
from service.probability.tables.rows import complete_frame, from_many_cells
from service.probability.tables.table import Table
from service.probability.values.domains import Domain, listed_domain, outcome


@dataclass(slots=True)
class Node:
    """A variable as a file declares it. `model_of` adds the domain, and each state's code."""

    name: str
    states: Sequence[str]
    label: str
    line: int
    domain: Domain = field(init=False)
    codes: Mapping[str, int] = field(init=False)

    def unknown_state(self, state: str, line: int) -> Problem:
        return bad_file(f"{quoted(self.name)} has no state {quoted(state)}. {suggestion(state, self.states)}", line)


@dataclass(slots=True)
class Cells:
    """Probabilities as text, the first parent slowest and the node itself fastest; their line, and that of each."""

    texts: Sequence[str]
    line: int
    line_of: Callable[[int], int]

    @staticmethod
    def split(text: str, line: int) -> "Cells":
        """The words of a text that starts on `line`."""

        def line_of(cell: int) -> int:
            word = next(islice(re.finditer(r"\S+", text), cell, None))
            return line + text.count("\n", 0, word.start())

        return Cells(text.split(), line, line_of)


@dataclass(slots=True)
class Family:
    """A node's table as a file declares it. A `compact` one stands for more numbers than it writes.

    Large networks repeat their tables, so cells are made once for the same `source` text and the same states.
    """

    name: str
    parents: Sequence[str]
    line: int
    content: Callable[[Node, Sequence[Node]], Cells | Table]
    source: str | None = None
    compact: bool = False


def model_of(declared: Sequence[Node], families: Sequence[Family], normalize: bool, notes: Sequence[str]) -> Model:
    """The tables come in the order of the nodes. With `normalize`, their cells are weights."""
    if not declared:
        raise bad_file("The file declares no variable.", 1)
    nodes = _by_name(declared)
    _check_families(nodes, families)
    table_of = {table.variables[0]: table for table in _tables(nodes, families, normalize)}
    tables = [table_of[name] for name in nodes]
    labels = {node.name: node.label for node in declared if node.label not in ("", node.name)}
    return Model(tables, labels=labels, own_notes=tuple(notes))


def bad_file(detail: str, line: int, column: int | None = None) -> Problem:
    return Problem("bad-file", detail, line=line, column=column)


def unsupported_node(name: str, kind: str, line: int) -> Problem:
    return bad_file(f"The node {quoted(name)} is of type {quoted(kind)}. A model has only discrete chance nodes.", line)


def allow_count(declarations: Sequence[object]) -> None:
    budget().allow("max_tables", len(declarations), "The file has at least {} tables")


def described(parents: Sequence[Node], row: int) -> str:
    """The parents' states that a row of a table is for."""
    states = []
    for parent in reversed(parents):
        row, code = divmod(row, len(parent.states))
        states.append(parent.domain.values[code])
    return outcome([parent.name for parent in parents], states[::-1])


def row_count(parents: Sequence[Node]) -> int:
    return prod(len(parent.states) for parent in parents)


class located:
    """Turns a problem with a table into one with a file, at the line of its cell or else at `line`."""

    def __init__(self, line: int, line_of: Callable[[int], int] | None = None) -> None:
        self.line, self.line_of = line, line_of

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, problem: BaseException | None, trace: object) -> None:
        if isinstance(problem, Problem) and not problem.line and problem.code != "busy":
            code = "bad-file" if problem.code == "invalid-request" else problem.code
            line = self.line_of(int(problem.place[0])) if self.line_of and problem.place else self.line
            detail = problem.detail.partition(' A table that says "rounded"')[0]  # A network file cannot say so.
            raise Problem(code, detail, line=line) from None


def _by_name(declared: Sequence[Node]) -> dict[str, Node]:
    states = sum(len(node.states) for node in declared)
    budget().allow("max_entries", states, "The file declares {} states")
    budget().spend(2000 * states, 300 * states, "Reading the states")
    nodes: dict[str, Node] = {}
    first_with: dict[tuple[str, ...], Node] = {}
    for node in declared:
        if node.name in nodes:
            raise bad_file(f"{quoted(node.name)} is declared twice, first on line {nodes[node.name].line}.", node.line)
        first = first_with.setdefault(tuple(node.states), node)
        if first is node:
            with located(node.line):
                node.domain = listed_domain(node.name, typed(node.states))
            node.codes = {state: code for code, state in enumerate(node.states)}
        node.domain, node.codes = first.domain, first.codes
        nodes[node.name] = node
    return nodes


def _check_families(nodes: Mapping[str, Node], families: Sequence[Family]) -> None:
    family_of: dict[str, Family] = {}
    for family in families:
        for name in (family.name, *family.parents):
            if name not in nodes:
                raise bad_file(f"The file declares no variable {quoted(name)}. {suggestion(name, nodes)}", family.line)
        first = family_of.setdefault(family.name, family)
        if first is not family:
            raise bad_file(f"{quoted(family.name)} has two tables, the first on line {first.line}.", family.line)
    for node in nodes.values():
        if node.name not in family_of:
            raise bad_file(f"{quoted(node.name)} has no table. Is the file cut off?", node.line)


def _frames(nodes: Mapping[str, Node], families: Sequence[Family]) -> list[Frame]:
    """Counts the whole file before any table is expanded."""
    frames, cells, expanded = [], 0, 0
    for family in families:
        domains = [nodes[name].domain for name in (*family.parents, family.name)]
        with located(family.line):
            frames.append(complete_frame(family.parents, [family.name], domains))
        size = len(frames[-1])
        cells += size
        expanded += size * family.compact
    budget().allow_entries(expanded, "Written out in full, the file's tables")
    budget().spend(500 * cells, 100 * cells, "Reading the tables")
    return frames


def _tables(nodes: Mapping[str, Node], families: Sequence[Family], normalize: bool) -> Iterator[Table]:
    contents: dict[object, Cells | Table] = {}
    written: dict[Frame, Cells] = {}
    for family, frame in zip(families, _frames(nodes, families), strict=True):
        key = frame if family.source is None else (family.source, frame.domains)
        if key not in contents:
            contents[key] = family.content(nodes[family.name], [nodes[name] for name in family.parents])
        content = contents[key]
        if isinstance(content, Table):
            yield content
        else:
            written[frame] = content
    tables = from_many_cells(list(written), [cells.texts for cells in written.values()], normalize)
    for cells in written.values():
        with located(cells.line, cells.line_of):
            table = next(tables)
        yield table
