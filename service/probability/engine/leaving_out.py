"""A joint with all the evidence, and with each piece of it left out in turn."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem
from service.probability.engine.contraction import Contraction
from service.probability.engine.evidence import Evidence
from service.probability.engine.factors import Axis, Factor, indicator
from service.probability.engine.inference import PLANNING_OPERATIONS, Engine
from service.probability.engine.plans import ADVICE, Plan
from service.probability.values.numbers import Numbers, concatenated


def each_left_out(engine: Engine, axis: Axis, base: Evidence, pieces: Sequence[Evidence], exact: bool) -> Numbers:
    """Rows over an axis that `base` brings in: its joint with all the pieces, then with all but each of them.

    A piece is one fixed axis, or one indicator. Without it, the product is that leaf's outside, so one backward pass
    gives every row. But an indicator cuts no loop as a slice does, so a tangled network takes a pass for each row.
    """
    output = (axis,)
    indicators = list(map(_as_indicator, pieces))
    nodes = [node for piece in pieces for node in piece.nodes]
    together = Contraction((), base.including(indicators, nodes), output)
    leaf_of = {factor: leaf for leaf, factor in enumerate(together.factors)}
    try:
        plan = engine.plan(together, output, without=tuple([leaf_of[each] for each in indicators]))
        if _is_quicker_than_a_pass_each(engine, plan, base, pieces):
            slots, arithmetic = together.solve(plan, exact)
            return together.numbers(np.array([slots[slot] for slot in plan.results]), arithmetic)
    except Problem as problem:
        if problem.code != "too-large":
            raise
    return _one_by_one(engine, axis, base, pieces, exact)


def _as_indicator(piece: Evidence) -> Factor:
    for axis, code in piece.fixed.items():
        return indicator([axis], np.arange(axis.size) == code)
    return piece.factors[0] if piece.factors else indicator((), np.ones(1))


def _is_quicker_than_a_pass_each(engine: Engine, plan: Plan, base: Evidence, pieces: Sequence[Evidence]) -> bool:
    planning = PLANNING_OPERATIONS * plan.slot_of_one
    if plan.operations <= planning * len(pieces):
        return True
    sliced = engine.plan(Contraction((), Evidence.joined([base, *pieces]), plan.output), plan.output)
    return plan.operations <= (planning + sliced.operations) * (len(pieces) + 1)


def _one_by_one(engine: Engine, axis: Axis, base: Evidence, pieces: Sequence[Evidence], exact: bool) -> Numbers:
    output, account = (axis,), budget()
    whole = Contraction((), Evidence.joined([base, *pieces]), output)
    usual = engine.plan(whole, output)
    account.foresee(len(pieces) * (usual.operations + PLANNING_OPERATIONS * len(usual.steps)), "The question", ADVICE)

    def row(contraction: Contraction) -> Numbers:
        plan = None
        with suppress(KeyError):  # The order lacks the axis that was observed, if something below it still is.
            plan = engine.plan(contraction, output, like=usual)
        plan = plan or engine.plan(contraction, output)
        slots, arithmetic = contraction.solve(plan, exact)
        return contraction.numbers(slots[plan.results[0]], arithmetic).reshape(1, -1)

    rests = ([base, *pieces[:position], *pieces[position + 1 :]] for position in range(len(pieces)))
    return concatenated([row(whole), *(row(Contraction((), Evidence.joined(rest), output)) for rest in rests)])
