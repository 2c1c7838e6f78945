"""Sums over a network: a forward pass for a joint, and a backward pass for all marginals."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from service.base.cache import Cache
from service.base.lazy import lazy
from service.base.limits import MIB, Budget, Memory, budget
from service.base.problems import Problem
from service.probability.engine.all_marginals import AllMarginalsPlan
from service.probability.engine.arithmetic import Arithmetic
from service.probability.engine.contraction import NOTHING, Contraction, Evidence
from service.probability.engine.factors import (
    Axis,
    Factor,
    Function,
    Hazard,
    Node,
    Scope,
    aligned,
    ancestry,
    scope_of,
    shape_of,
)
from service.probability.engine.ordering import search
from service.probability.engine.plans import Plan
from service.probability.values.arrays import Array
from service.probability.values.numbers import Numbers, concatenated

SEARCH_OPERATIONS = 100_000  # For each factor: a plan that costs more is worth a search for a better order.
PLANNING_OPERATIONS = 12_000  # About what planning a step costs.
MANY_RUNS = 200
FEW_AXES = 8  # A pass for each of so few is safer than one for all, which may tie them together.
_plans = Cache(16 * MIB)


def searched(scopes: Sequence[Scope], functions: Sequence[int], keep: Scope, runs: int = 1) -> Plan:
    return Plan(scopes, functions, keep).eliminate(search(scopes, functions, keep, runs))


def for_marginals(
    axes: Sequence[Axis], nodes: Sequence[Node], evidence: Evidence, per: Scope
) -> tuple[Contraction, Scope]:
    """The contraction, and the axes that need a backward pass."""
    wanted = scope_of(axes)
    return Contraction(nodes, evidence, wanted + tuple(axis for axis in per if axis is not evidence.cases)), wanted


def _end_to_end(
    axes: Sequence[Axis], contraction: Contraction, plan: Plan, slots: list[Any], arithmetic: Arithmetic
) -> tuple[Numbers, Numbers]:
    root, *results = plan.results
    total = arithmetic.array(slots[root]).reshape(1, *shape_of(plan.keep))
    found = zip(scope_of(axes), results, strict=True)
    piece = {axis: aligned(slots[slot], plan.scopes[slot], (axis, *plan.keep)) for axis, slot in found}
    flat = np.concatenate([piece.get(axis, total) for axis in axes])
    return contraction.numbers(flat, arithmetic), contraction.numbers(total.ravel(), arithmetic)


def _rules_nothing_out(factors: Sequence[Factor | Function]) -> bool:
    """No table has a zero, and no axis feeds two functions, whose results could then be tied to each other."""
    arguments = [axis for factor in factors if factor.determines for axis in factor.scope[:-1]]
    return len(set(arguments)) == len(arguments) and all(factor.is_onto for factor in factors)


class Engine:
    """Plans depend on the network and the question alone, so an answer is the same on any day and worker."""

    def __init__(self, nodes: Sequence[Node] = (), reused: bool = False) -> None:
        self.nodes = nodes
        self.reused = reused

    @lazy
    def _rank(self) -> Mapping[Axis, int]:
        """One good order for the whole network, which usually serves any part of it."""
        with suppress(Problem), Budget(budget().limits, Memory()):
            whole = Contraction(self.nodes, NOTHING, ())
            return search(whole.scopes, whole.functions, (), MANY_RUNS)
        return {}

    @lazy
    def _standing(self) -> AllMarginalsPlan | None:
        """Unless planning around each question's observations would cost less than it saves."""
        with suppress(KeyError, Problem):
            standing = AllMarginalsPlan(self.nodes, self._rank)
            if standing.plan.operations <= 2 * PLANNING_OPERATIONS * len(standing.plan.steps):
                return standing
        return None

    def plan(self, contraction: Contraction, keep: Scope, marginals: Scope = (), like: Plan | None = None) -> Plan:
        """In the order of `like`, if that is given. The same variables are often asked about with other values."""

        def make() -> Plan:
            scopes, functions = contraction.scopes, contraction.functions
            plan = (
                Plan(scopes, functions, keep).eliminate(like.rank) if like else self._sums(contraction, keep, marginals)
            )
            plan.multiply_out()
            return plan.backward(marginals) if marginals else plan

        key = tuple(contraction.scopes), contraction.functions, keep, marginals, self.reused
        return _plans.get(key, make, lambda plan: 1000 + 1000 * len(plan.steps))

    def _sums(self, contraction: Contraction, keep: Scope, marginals: Scope) -> Plan:
        scopes, functions, runs = contraction.scopes, contraction.functions, 3 if marginals else 1
        usual = None
        if self.reused:
            with suppress(KeyError, Problem):  # There may be no such order, or it may be hopeless here.
                usual = Plan(scopes, functions, keep).eliminate(contraction.extended(self._rank))
        if usual is None:
            return searched(scopes, functions, keep, runs)
        if runs * usual.operations_so_far() > SEARCH_OPERATIONS * len(scopes):
            with suppress(Problem):
                return min(usual, searched(scopes, functions, keep, runs), key=Plan.operations_so_far)
        return usual

    def joint(self, axes: Scope, nodes: Iterable[Node], evidence: Evidence, exact: bool = False) -> Numbers:
        """The probability of each combination of the axes together with the evidence, flat."""
        keep = scope_of(axes)
        contraction = Contraction(nodes, evidence, keep)
        plan = self.plan(contraction, keep)
        slots, arithmetic = contraction.solve(plan, exact)
        (root,) = plan.results
        return contraction.numbers(aligned(arithmetic.array(slots[root]), plan.scopes[root], keep).ravel(), arithmetic)

    def possible(self, nodes: Mapping[Axis, Node]) -> dict[Axis, Array]:
        """Where on each of some axes, given with their nodes, there is any probability."""
        if _rules_nothing_out(ancestry(nodes.values())):
            return {axis: np.ones(axis.size, bool) for axis in nodes}
        if len(nodes) == 1:
            ((axis, node),) = nodes.items()
            return {axis: self.joint((axis,), [node], NOTHING).signs() > 0}
        if len(nodes) <= FEW_AXES:
            return {axis: self.possible({axis: node})[axis] for axis, node in nodes.items()}
        flat, _ = self.marginals(list(nodes), list(nodes.values()), NOTHING)
        return dict(zip(nodes, np.split(flat.signs() > 0, np.cumsum(shape_of(nodes))[:-1]), strict=True))

    def check(self, hazards: Iterable[Hazard], evidence: Evidence = NOTHING) -> None:
        """Raise the problem of the first hazard that is possible."""
        for hazard in hazards:
            if self.joint((), (), evidence.including([hazard.factor], hazard.nodes)).signs().any():
                raise hazard.problem.anew()

    def marginals(
        self, axes: Sequence[Axis], nodes: Sequence[Node], evidence: Evidence, exact: bool = False, per: Scope = ()
    ) -> tuple[Numbers, Numbers]:
        """Each axis's joint with the evidence, end to end; and the evidence's own.

        `per` adds a last dimension.
        """
        if len(axes) == 1 and not per:
            joint = self.joint((axes[0],), nodes, evidence, exact)
            return joint, joint.total()
        is_usual = self.reused and not (exact or per or evidence.factors) and 8 * len(axes) >= len(self.nodes)
        if is_usual and self._standing and (found := self._standing.marginals(axes, evidence.fixed)):
            return found
        contraction, wanted = for_marginals(axes, nodes, evidence, per)
        try:
            plan = self.plan(contraction, per, wanted)
            return _end_to_end(axes, contraction, plan, *contraction.solve(plan, exact))
        except Problem as problem:
            if problem.code != "too-large" or len(axes) == 1:
                raise
        # Fewer variables have fewer ancestors, which may be within the limits where all of them are not.
        parts = slice(len(axes) // 2, None), slice(len(axes) // 2)
        (later, total), (earlier, _) = (self.marginals(axes[part], nodes[part], evidence, exact, per) for part in parts)
        return concatenated([earlier, later]), total

    def marginals_by_case(
        self, axes: Sequence[Axis], nodes: Sequence[Node], evidence: Evidence, exact: bool, plan: Plan
    ) -> tuple[Numbers, Numbers]:
        """As `marginals`, under a plan that was made for evidence of this shape."""
        contraction, _ = for_marginals(axes, nodes, evidence, plan.keep)
        return _end_to_end(axes, contraction, plan, *contraction.solve(plan, exact))
