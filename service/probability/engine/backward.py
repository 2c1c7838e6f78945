"""The backward pass, which gives every marginal for about three times the cost of one sum.

A finished plan is a binary tree of products. A slot's *outside* is the product of all the leaves that did not go into
it, summed onto its axes. The root's outside is 1, and an operand's is its step's outside times the other operand.
A slot times its outside is the joint of its axes with the evidence, from which a marginal is one more sum.

This is Shafer-Shenoy propagation. It is also reverse-mode differentiation: a leaf's outside is the derivative by it.
"""

from collections.abc import Sequence

from service.probability.engine.factors import Axis, size_of
from service.probability.engine.plans import Plan


def add_backward_pass(plan: Plan, axes: Sequence[Axis] = (), leaves: Sequence[int] = ()) -> Plan:
    """Adds to the plan's one result the marginal of each of `axes`, and then the outside of each of `leaves`."""
    (root,) = plan.results
    cheapest = _cheapest_slots(plan, root)
    read_at: dict[int, list[Axis]] = {slot: [] for slot in leaves}
    for axis in axes:
        read_at.setdefault(cheapest[axis], []).append(axis)

    forward = list(enumerate(plan.steps, plan.slot_of_one + 1))
    on_the_way = set(read_at)  # The slots between those that are read and the root. Only they need an outside.
    for slot, (_, left, right) in forward:
        if left in on_the_way or right in on_the_way:
            on_the_way.add(slot)

    outside: dict[int, int] = {}
    marginal: dict[Axis, int] = {}

    def reach(slot: int, its_outside: int) -> None:
        outside[slot] = its_outside
        for axis in read_at.get(slot, ()):
            marginal[axis] = plan.add_step_onto(its_outside, slot, (axis,))

    reach(root, plan.slot_of_one)
    for slot, (_, left, right) in reversed(forward):
        for operand, other in ((left, right), (right, left)):
            if operand not in on_the_way:
                continue
            if other == plan.slot_of_one:
                reach(operand, outside[slot])
            else:
                reach(operand, plan.add_step_onto(outside[slot], other, plan.scopes[operand]))
    plan.results = [root, *(marginal[axis] for axis in axes), *(outside[leaf] for leaf in leaves)]
    return plan


def add_sums_without(plan: Plan, leaves: Sequence[int]) -> Plan:
    """Adds to the plan's one result what it would be without each of `leaves`: that leaf's outside, summed."""
    root, *outsides = add_backward_pass(plan, leaves=leaves).results
    plan.results = [root, *(plan.add_step_onto(plan.slot_of_one, outside, ()) for outside in outsides)]
    return plan


def _cheapest_slots(plan: Plan, root: int) -> dict[Axis, int]:
    """For each axis, the array from which its marginal costs least to read."""
    costs = list(map(size_of, plan.scopes))
    for step, left, right in plan.steps:
        for operand in (left, right):
            # No other slot needs a leaf's outside, so reading there also pays for the step that makes it.
            if operand < plan.slot_of_one and left != plan.slot_of_one:
                costs[operand] += step.operations
    cheapest: dict[Axis, int] = {}
    for slot in sorted(range(root + 1), key=costs.__getitem__, reverse=True):
        if slot not in plan.functions:
            cheapest.update(dict.fromkeys(plan.scopes[slot], slot))
    return cheapest
