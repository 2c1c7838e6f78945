"""Whole outcomes over some axes: all the possible ones, the most likely, or a sample."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from service.base.limits import budget
from service.probability.engine import traceback
from service.probability.engine.arithmetic import LOGS, Arithmetic
from service.probability.engine.contraction import Contraction, Evidence
from service.probability.engine.factors import Axis, Node, Scope, shape_of, size_of
from service.probability.engine.inference import Engine, searched
from service.probability.engine.plans import ADVICE, Plan
from service.probability.engine.traceback import Chooser, Codes
from service.probability.values.arrays import Array, unravelled
from service.probability.values.numbers import Numbers

DENSE_LISTING = 2**22  # Combinations.
FEWER = "Name fewer variables, or ask for marginals, the most likely outcome or a sample."


def possible(
    engine: Engine, axes: Scope, nodes: Iterable[Node], evidence: Evidence, exact: bool
) -> tuple[Codes, Numbers]:
    """Each outcome of positive probability, and that probability together with the evidence."""
    if size_of(axes) <= min(DENSE_LISTING, budget().limits.max_entries):
        joint = engine.joint(axes, nodes, evidence, exact)
        positions = np.flatnonzero(joint.signs())
        return dict(zip(axes, unravelled(positions, shape_of(axes)), strict=True)), joint[positions]
    # Too many combinations to hold, but the possible ones may be few: count them, then list them.
    contraction = Contraction(nodes, evidence, axes)
    arithmetic = contraction.safe_arithmetic(exact)
    plan, arrays = _summed_onto(axes, contraction, arithmetic)
    supports = [
        array if n in plan.functions else LOGS.truths(array != arithmetic.zero) for n, array in enumerate(arrays)
    ]
    slots = contraction.run(plan, LOGS, supports, keep_all=True)
    log_count = float(slots[plan.results[0]])
    count = round(math.exp(log_count)) if log_count < 700 else math.inf
    budget().allow_entries(count, "The answer", FEWER)
    if not count:
        return {axis: np.zeros(0, np.intp) for axis in axes}, contraction.numbers(np.zeros(0), arithmetic)
    codes = _trace(plan, slots, LOGS, 1, traceback.every, int(count))
    product = np.broadcast_to(arithmetic.one, int(count))
    for n, array in enumerate(arrays):
        if n not in plan.functions:
            product = arithmetic.times(product, array[tuple(codes[axis] for axis in plan.scopes[n]) or None])
    return codes, contraction.numbers(product, arithmetic)


def most_likely(axes: Scope, nodes: Iterable[Node], evidence: Evidence, exact: bool) -> tuple[Codes, Numbers]:
    """The evidence must be possible."""
    contraction = Contraction(nodes, evidence, axes)
    arithmetic = contraction.safe_arithmetic(exact)
    plan, arrays = _summed_onto(axes, contraction, arithmetic)
    slots = contraction.run(plan, arithmetic.maximizing(), arrays, keep_all=True)
    return _trace(plan, slots, arithmetic, 1, traceback.best, 1), contraction.numbers(
        slots[plan.results[0]], arithmetic
    )


def sample(engine: Engine, axes: Scope, nodes: Iterable[Node], evidence: Evidence, size: int, seed: int) -> Codes:
    """The evidence must be possible."""
    contraction = Contraction(nodes, evidence, axes)
    plan = engine.plan(contraction, ())
    slots = contraction.run(plan, LOGS, keep_all=True)
    return _trace(plan, slots, LOGS, size, traceback.at_random(np.random.default_rng(seed)), size)


def _summed_onto(axes: Scope, contraction: Contraction, arithmetic: Arithmetic) -> tuple[Plan, list[Array]]:
    """What is left once all other axes are summed out, and a plan over that."""
    sums = searched(contraction.scopes, contraction.functions, _with_determined(axes, contraction))
    functions = [n for n, slot in enumerate(sums.results) if slot in sums.functions]
    plan = searched([sums.scopes[slot] for slot in sums.results], functions, (), runs=10).multiply_out()
    budget().spend(0, contraction.cost(plan, arithmetic, keep_all=True)[1], "The question", ADVICE)
    slots = contraction.run(sums, arithmetic)
    return plan, [np.asarray(slots[slot]) for slot in sums.results]


def _with_determined(axes: Scope, contraction: Contraction) -> Scope:
    """Keeping an axis that follows from the kept ones adds no outcome, whereas summing it would tie them all."""
    waiting_for: dict[Axis | None, list[tuple[set[Axis], Axis]]] = {}
    for factor, scope in zip(contraction.factors, contraction.scopes, strict=True):
        if scope and scope[-1] is factor.determines:
            unknown: set[Any] = {None, *scope[:-1]}
            for argument in unknown:
                waiting_for.setdefault(argument, []).append((unknown, scope[-1]))
    kept: list[Any] = [None, *axes]  # None sets off the functions that have no argument left.
    for axis in kept:
        for unknown, target in waiting_for.pop(axis, ()):
            unknown.discard(axis)
            if not unknown:
                kept.append(target)
    return tuple(dict.fromkeys(kept[1:]))


def _trace(plan: Plan, slots: list[Array], arithmetic: Arithmetic, start: int, choose: Chooser, count: int) -> Codes:
    options = [t.work if t.is_function else min(t.work, count * (t.work // t.size)) for t, _, _ in plan.steps]
    axes = len({axis for scope in plan.scopes[: plan.unit] for axis in scope})
    held = 8 * sum(taken.size for taken, _, _ in plan.steps) + 48 * max(options, default=0) + 8 * count * axes
    budget().spend(30 * sum(options) + 60 * count * axes, held, "The question", "Ask for fewer rows or variables.")
    return traceback.trace(plan, slots, arithmetic, start, choose)
