"""One plan that gives all of a network's marginals, under any observed values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from service.probability.engine.arithmetic import FLOATS
from service.probability.engine.contraction import NOTHING, Contraction
from service.probability.engine.factors import Axis, Node
from service.probability.engine.plans import Plan
from service.probability.values.numbers import Numbers, Rounded


class AllMarginalsPlan:
    """An observation zeroes the other values in one leaf, so the shapes, and with them the plan, never change."""

    def __init__(self, nodes: Sequence[Node], rank: Mapping[Axis, int]) -> None:
        self.whole = whole = Contraction(nodes, NOTHING, axes := tuple(rank))
        self.plan = Plan(whole.scopes, whole.functions, ()).eliminate(rank).multiply_out().backward(axes)
        self.root, *results = self.plan.results
        self.result_of = dict(zip(axes, results, strict=True))
        self.leaves = whole.leaves(FLOATS)
        dense = [n for n in range(len(self.leaves)) if n not in whole.functions]
        self.leaf_of = {
            axis: (n, (slice(None),) * dimension)
            for n in sorted(dense, key=lambda n: -self.leaves[n].size)
            for dimension, axis in enumerate(whole.scopes[n])
        }

    def marginals(self, axes: Sequence[Axis], fixed: Mapping[Axis, int]) -> tuple[Numbers, Numbers] | None:
        """None if an axis is not the network's own, or if floats cannot be trusted with this evidence."""
        leaves = self.leaves.copy()
        try:
            picks = [self.result_of[axis] if axis.size > 1 else self.root for axis in axes]
            for axis, code in fixed.items():
                n, before = self.leaf_of[axis]
                index: Any = (*before, code)
                observed = np.zeros(leaves[n].shape)
                observed[index] = leaves[n][index]
                leaves[n] = observed
        except KeyError:
            return None
        slots = self.whole.run_in_floats(self.plan, leaves)
        if slots is None:
            return None
        total = slots[self.root] = slots[self.root].reshape(1)
        return Rounded(np.concatenate([slots[slot] for slot in picks])), Rounded(total)
