"""GeNIe's noisy-MAX nodes, written out as full tables.

Each parent's state, and a leak, is a cause that brings about a state of the node. The node takes the earliest of those.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

import numpy as np

from service.base.limits import budget
from service.base.problems import quoted
from service.formats.networks.declarations import Cells, Node, bad_file, located
from service.probability.tables.rows import complete_frame, from_cells, from_weights
from service.probability.tables.table import Table
from service.probability.values.domains import Domain
from service.probability.values.integers import exact_cost, is_affordable
from service.probability.values.notation import as_fractions
from service.probability.values.numbers import Numbers, Rational

EXACT_OPERATIONS = 5e7  # A node that would cost more than this in fractions is rounded.
# These are estimates for the budget.
STEP_OPERATIONS = 200_000  # The nanoseconds that adding a cause takes, however small the table.
PASSES_PER_STEP = 8  # About how many times adding a cause goes over the table.


def expanded(
    node: Node, parents: Sequence[Node], strengths: Sequence[str], parameters: Cells, normalize: bool
) -> Table:
    """`strengths` has each parent's states from strongest to neutral; `parameters` a row for each, then the leak's."""
    size = len(node.states)
    with located(parameters.line, parameters.line_of):
        cause_count = sum(len(parent.states) for parent in parents) + 1  # The last is the leak.
        rows = Domain(list(range(1, cause_count + 1)))
        causes = from_cells(["row of parameters"], [node.name], [rows, node.domain], parameters.texts, normalize)
    rows_of = _rows_of_states(node, parents, strengths)
    chances, tails = _chances_and_tails(as_fractions(causes.probabilities).reshape(-1, size), rows_of)
    # `chance` is P(node = s) and `tail` is P(node > s). They start from the leak, and take in one parent at a time.
    chance, tail = chances[-1:], tails[-1:]
    for chosen in rows_of:
        chance, tail = chance[:, None], tail[:, None]
        # Differences of the tails' products would give the same, but lose a small probability to rounding.
        chance = (chance * (chances[chosen] + tails[chosen]) + tail * chances[chosen]).reshape(-1, size)
        tail = (tail * tails[chosen]).reshape(-1, size)
    names, domains = [parent.name for parent in parents], [member.domain for member in (*parents, node)]
    return from_weights(
        complete_frame(names, [node.name], domains), chance.reshape(-1), notes=causes.notes, meant_exact=True
    )


def _rows_of_states(node: Node, parents: Sequence[Node], strengths: Sequence[str]) -> list[list[int]]:
    """For each parent, the row of parameters for each of its states."""
    rows_of, start = [], 0
    for parent in parents:
        end = start + len(parent.states)
        row_of = dict(zip(strengths[start:end], range(start, end), strict=False))
        codes = list(map(str, range(end - start)))
        if row_of.keys() != set(codes):
            detail = f"The strengths of {quoted(node.name)} must list each state of {quoted(parent.name)} once."
            raise bad_file(detail, node.line)
        rows_of.append([row_of[code] for code in codes])
        start = end
    if len(strengths) > start:
        raise bad_file(f"{quoted(node.name)} has more strengths than its parents have states.", node.line)
    return rows_of


def _chances_and_tails(causes: Rational, rows_of: Sequence[Sequence[int]]) -> tuple[Numbers, Numbers]:
    """Each cause's weight for each state, and for any later state: whole numbers if their products are affordable."""
    chances = causes.numerators.astype(object)
    sums = chances.sum(axis=1, keepdims=True)
    tails = sums - np.cumsum(chances, axis=1)
    bits = sum(sums[rows].max().bit_length() for rows in (*rows_of, [-1]))
    entries = sum(accumulate(map(len, rows_of), mul, initial=chances.shape[1]))
    exact = is_affordable(entries, bits, EXACT_OPERATIONS)
    operations, memory = exact_cost(entries, bits if exact else 0)
    operations = PASSES_PER_STEP * operations + STEP_OPERATIONS * len(rows_of)
    budget().spend(operations, PASSES_PER_STEP * memory, "Expanding a noisy-MAX node")
    if exact:
        return Rational(chances), Rational(tails)
    return Rational(chances, sums).rounded(), Rational(tails, sums).rounded()
