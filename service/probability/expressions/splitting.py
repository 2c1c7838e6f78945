"""The two ways to work out an event or a definition, and the choice between them.

*Listing* evaluates it on every outcome of the variables that it names. *Splitting* gives the distinct results of
each operator an axis of their own, so that the total of 100 dice is 100 small steps. But where a variable is named
several times, or a table ties the variables together, summing over those steps can cost far more than the list.
"""

from collections.abc import Mapping

import numpy as np

from service.base.limits import budget
from service.probability.engine.contraction import Contraction
from service.probability.engine.evidence import NOTHING
from service.probability.engine.factors import size_of
from service.probability.engine.plans import Plan
from service.probability.expressions.evaluation import OPERATIONS_PER_ENTRY, Evaluation
from service.probability.expressions.operators import FOR_EVENTS, RoundingPolicy
from service.probability.expressions.syntax import Tree
from service.probability.expressions.variables import FEWER_VALUES, Column, Origins, ResultAxis, Variable

ALWAYS_LISTED = 2**12  # So few outcomes are listed sooner than the alternative is planned.
LEAST_GAIN = 8  # Splitting must be this much cheaper, since the rest of a question may tie its steps further.


def evaluated(tree: Tree, variables: Mapping[str, Variable]) -> Column:
    """In whichever way is the cheaper."""
    split = Evaluation(variables, split=True)
    named = [variables[name].origins for name in tree.names() if name in variables]
    origins = Origins.joined(named)
    if origins is None or len(origins.axes) < 2:
        return split(tree)
    outcomes = size_of(origins.axes)
    listing_operations = OPERATIONS_PER_ENTRY * tree.size * outcomes
    if outcomes > ALWAYS_LISTED:
        with budget().attempt(listing_operations / LEAST_GAIN):
            column = split(tree)
            budget().foresee(_operations_to_sum(column), "The expression")
            return column
    budget().foresee(listing_operations, "The expression", FEWER_VALUES)
    return _Listing(variables, split=False).listed(tree)


def _operations_to_sum(column: Column) -> int:
    """What the engine would spend on a split column's steps, and on the tables that tie them together."""
    if not any(isinstance(axis, ResultAxis) for axis in column.axes):
        return 0
    steps = Contraction(column.nodes, NOTHING, ())
    return Plan.searched(steps.scopes, steps.functions, column.axes).multiply_out().operations_so_far()


class _Listing(Evaluation):
    @np.errstate(all="ignore")
    def listed(self, tree: Tree) -> Column:
        return self._column(tree, FOR_EVENTS)

    def _column(self, tree: Tree, policy: RoundingPolicy) -> Column:
        return super()._column(tree, policy).on_origins()
