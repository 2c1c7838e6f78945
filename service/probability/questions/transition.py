"""One step in time: the prediction of a Bayes filter, which comes before its observations."""

import math
from dataclasses import replace

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem, listed
from service.probability.networks.network import Network
from service.probability.questions import basics
from service.probability.questions.situation import Situation
from service.probability.tables.causes import AnyTable
from service.probability.tables.frame import Frame
from service.probability.tables.rows import distinct_rows
from service.probability.tables.table import Table
from service.probability.values.domains import Domain


def moved(belief: Table, transition: AnyTable, exact: bool) -> Table:
    """Each of the transition's `given` is the variable at the same position in its `variables`, a step earlier."""
    if set(transition.variables) != set(belief.variables) or len(transition.given) != len(belief.variables):
        detail = (
            f"A transition's variables must be the belief's, {listed(belief.variables)}, and it must be given each of "
            "them a step earlier, under another name and in the same order."
        )
        raise Problem("incompatible-tables", detail)
    earlier = belief.renamed(dict(zip(transition.variables, transition.given, strict=True)))
    # Updating goes on even when a belief has outgrown its grid.
    situation = Situation(Network([earlier, transition]), exact=exact, discrete=True)
    later = basics.joint(situation, belief.variables).table
    return replace(_laid_out_as(belief, later), counted=belief.counted)


def _laid_out_as(belief: Table, later: Table) -> Table:
    """A belief keeps its values in their order, with any new ones after them, and keeps its rows of probability 0."""
    domains, columns = [], []
    for own, other, codes in zip(belief.domains, later.domains, later.frame.codes(), strict=True):
        lookup = own.codes_of(other)
        if lookup is not None and lookup.min() < 0:
            own = Domain([*own.values, *other.decode(np.flatnonzero(lookup < 0))])
            lookup = own.codes_of(other)
        domains.append(own)
        columns.append(codes if lookup is None else lookup[codes])
    frame, holders, _ = distinct_rows((), belief.variables, domains, columns)
    table = replace(later, frame=frame, probabilities=later.probabilities[holders])
    if belief.frame.listed is not None or math.prod(frame.sizes) > budget().limits.max_entries:
        return table
    return replace(table, frame=Frame((), frame.variables, frame.domains), probabilities=table.dense())
