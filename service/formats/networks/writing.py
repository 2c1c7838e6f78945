"""From a model to what every network format holds: a full table for each variable, all as text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import prod

from service.base.limits import budget
from service.base.problems import invalid, listed, quoted
from service.formats.values import typed
from service.probability.networks.network import Network
from service.probability.tables.part import Part
from service.probability.tables.table import Table
from service.probability.values.notation import write_cells
from service.probability.values.scalars import is_number, shown

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# These are estimates for the budget, in nanoseconds and in bytes.
BYTES_PER_CHARACTER = 12  # A character may take six once it is escaped, and the file is held twice.
BYTES_PER_CELL, BYTES_PER_STATE = 160, 200
OPERATIONS_PER_BYTE = 10
STATE_PUNCTUATION = 4  # The characters that may go with a state in a row's heading: quotes, a comma and a space.


@dataclass(frozen=True)
class NodeText:
    """A variable and its table, as text. Cells run with the first parent slowest and the variable itself fastest."""

    name: str
    label: str
    states: Sequence[str]
    parents: Sequence[str]
    parent_states: Sequence[Sequence[str]]
    cells: Sequence[str]

    def rows(self, separator: str) -> Iterator[str]:
        size = len(self.states)
        return (separator.join(self.cells[start : start + size]) for start in range(0, len(self.cells), size))


@dataclass(frozen=True)
class Rule:
    """What a format asks of a piece of text, and how to say so."""

    holds: Callable[[str], object]
    wording: str


ANYTHING = Rule(lambda text: True, "")


def node_texts(
    parts: Sequence[Part],
    labels: Mapping[str, str],
    title: str,
    *,
    names: Rule = ANYTHING,
    states: Rule = ANYTHING,
    label: Rule = ANYTHING,
    parents_first: bool = False,
) -> list[NodeText]:
    """Refuses what would not read back the same from the format called `title`."""
    try:
        tables = list(map(_plain_table, parts))
        network = Network(tables)
        _allow_size(network)
        order = network.tables if parents_first else network.variables
        nodes = [_node_text(network, name, labels) for name in order]
        for node in nodes:
            _check(names, node.name, "the name")
            _check(label, node.label, f"the label of {quoted(node.name)},")
            for state in node.states:
                _check(states, state, f"the value of {quoted(node.name)},")
    except _Unfit as unfit:
        raise invalid(f"{title} cannot hold {unfit}. JSON holds any model.") from None
    return nodes


def identifier(name: str) -> str:
    """A stored name in the form that every format takes for a network's own."""
    word = re.sub("[^A-Za-z0-9]", "_", name)
    return word if word[:1].isalpha() else f"model_{word}"


class _Unfit(Exception):
    """Names what a format cannot hold, and why."""


def _check(rule: Rule, text: str, what: str) -> None:
    if not rule.holds(text):
        raise _Unfit(f"{what} {quoted(text)}: {rule.wording}")


def _plain_table(part: Part) -> Table:
    if part.is_definition:
        raise _Unfit(f"{quoted(part.variables[0])}, which is defined by an expression")
    if len(part.variables) > 1:
        raise _Unfit(f"{listed(part.variables)}, which share a table: it needs a table for each variable")
    return part.as_table()


def _allow_size(network: Network) -> None:
    """Rows that a table leaves out are written too, and BIF repeats the parents' values on each."""
    size = 0
    for name, compiled in network.tables.items():
        frame = compiled.table.frame
        budget().allow_entries(prod(frame.sizes), f"Written out in full, the table of {quoted(name)}")
        heading = sum(STATE_PUNCTUATION + max(map(len, domain.spellings)) for domain in frame.domains[:-1])
        states = frame.domains[-1].spellings
        row = BYTES_PER_CHARACTER * heading + BYTES_PER_CELL * len(states)
        declaration = BYTES_PER_CHARACTER * sum(map(len, states)) + BYTES_PER_STATE * len(states)
        size += prod(frame.given_sizes) * row + declaration
        budget().foresee(OPERATIONS_PER_BYTE * size, "Writing the file")
    budget().spend(OPERATIONS_PER_BYTE * size, size, "Writing the file")


def _node_text(network: Network, name: str, labels: Mapping[str, str]) -> NodeText:
    compiled = network.tables[name]
    table = compiled.table
    _check_values(table)
    parents = [network.variables[parent].domain for parent in table.given]
    for parent, domain, covered in zip(table.given, parents, table.frame.domains, strict=False):
        if (codes := covered.codes_of(domain)) is not None and codes.min() < 0:
            value = shown(domain.values[int(codes.argmin())])
            raise _Unfit(f"{table.title}, which has no distribution given {parent} = {value}")
    numbers = table.dense()
    if compiled.groups is not None:
        numbers = numbers.reshape(-1, table.frame.sizes[-1])[compiled.groups].reshape(-1)
    cells = write_cells(numbers, exact=False)
    if tiny := next((cell for cell in cells if isinstance(cell, str)), None):
        raise _Unfit(f"the probability {tiny} in {table.title}: other tools would read it as 0")
    states = table.frame.domains[-1].spellings
    parent_states = [domain.spellings for domain in parents]
    return NodeText(name, labels.get(name, ""), states, table.given, parent_states, list(map(repr, cells)))


def _check_values(table: Table) -> None:
    domain = table.frame.domains[-1]
    for value, read in zip(domain.values, typed(domain.spellings), strict=True):
        if isinstance(value, bool) or is_number(value) != is_number(read):
            kind = "a number" if is_number(read) else "text"
            raise _Unfit(f"the value {shown(value)} of {quoted(table.variables[0])}: it would read back as {kind}")
