"""The factors that one question needs, sliced by its evidence, and running a plan over them."""

import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from service.base.lazy import lazy
from service.base.limits import budget
from service.probability.engine.arithmetic import CHUNK, EXACT, FLOATS, LOGS, Arithmetic
from service.probability.engine.factors import (
    Axis,
    Factor,
    Function,
    Node,
    Scope,
    aligned,
    ancestry,
    indicator,
    shape_of,
    size_of,
)
from service.probability.engine.plans import ADVICE, Plan
from service.probability.engine.underflow import LEAST_SAFE_LOG, UnderflowWatch
from service.probability.values.arrays import Array, row_keys
from service.probability.values.integers import allow_exact, integers, is_affordable
from service.probability.values.numbers import ONE, Numbers, Rational, Rounded

TRUSTED = 1e-250  # A float result this large lost nothing that matters to underflow.
# numpy lets go of the GIL in each step, and threads that trade it so often run at half speed. Short plans take turns.
SHORT_OPERATIONS = 100_000_000
_turn = threading.Lock()
_EVERYTHING = slice(None)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was observed: codes that axes are `fixed` at, and other factors, which `scale` had kept at most 1.

    In a batch, each fixed code is an array along the axis `cases`.
    """

    fixed: Mapping[Axis, Any] = field(default_factory=dict)
    factors: tuple[Factor, ...] = ()
    nodes: tuple[Node, ...] = ()
    scale: Numbers = ONE
    cases: Axis | None = None

    def including(self, factors: Iterable[Factor], nodes: Iterable[Node], scale: Numbers = ONE) -> "Evidence":
        scale = self.scale if scale is ONE else self.scale * scale
        if isinstance(scale, Rational) and not is_affordable(1, scale.bits, math.inf):
            scale = scale.rounded()
        return Evidence(self.fixed, (*self.factors, *factors), (*self.nodes, *nodes), scale, self.cases)

    @staticmethod
    def joined(several: Iterable["Evidence"]) -> "Evidence":
        """All of them together, without their scales."""
        fixed: dict[Axis, int] = {}
        factors: list[Factor] = []
        nodes: list[Node] = []
        for evidence in several:
            factors += evidence.factors
            factors += [evidence.pin(axis) for axis in evidence.fixed if axis in fixed]
            nodes += evidence.nodes
            for axis, code in evidence.fixed.items():
                fixed.setdefault(axis, code)
        return Evidence(fixed, tuple(factors), tuple(nodes))

    def pin(self, axis: Axis) -> Factor:
        """What slicing a fixed axis does, as a factor."""
        mask = np.equal.outer(np.arange(axis.size), self.fixed[axis])
        return indicator((axis, self.cases) if self.cases else (axis,), mask)

    def unsliced(self) -> "Evidence":
        return Evidence({}, (*self.factors, *map(self.pin, self.fixed)), self.nodes, self.scale, self.cases)


NOTHING = Evidence()


class Contraction:
    """Each `wanted` axis is sure to be in some array, even if it is observed or only a function has it."""

    def __init__(self, nodes: Iterable[Node], evidence: Evidence, wanted: Scope) -> None:
        self.evidence = evidence
        self.factors = factors = ancestry((*nodes, *evidence.nodes))
        factors += evidence.factors
        self.scopes = scopes = [factor.scope for factor in factors]
        self.functions = tuple([n for n, factor in enumerate(factors) if factor.is_function])
        self.sliced: list[int] = []
        if fixed := evidence.fixed:
            is_untouched = fixed.keys().isdisjoint
            cases = (evidence.cases,) if evidence.cases else ()
            for n, scope in enumerate(scopes):
                target = scope[-1:] if factors[n].is_function else ()
                own = scope[:-1] if target else scope
                if not is_untouched(own):
                    self.sliced.append(n)
                    scopes[n] = (*[axis for axis in own if axis not in fixed], *cases, *target)
        targets = dict.fromkeys([scopes[n][-1] for n in self.functions])
        for axis in dict.fromkeys((*wanted, *targets)) if targets else wanted:
            if axis in fixed:
                self._add(evidence.pin(axis))
        for axis in wanted if targets else ():
            if axis in targets and axis not in fixed:
                self._add(indicator([axis], np.ones(axis.size)))

    def _add(self, factor: Factor) -> None:
        self.factors.append(factor)
        self.scopes.append(factor.scope)

    def extended(self, rank: Mapping[Axis, int]) -> Mapping[Axis, int]:
        """A network's order, followed by the axes that expressions have added to it."""
        added = [factor.determines for factor in reversed(self.factors) if factor.determines]
        return {axis: len(rank) + n for n, axis in enumerate(added)} | dict(rank) if added else rank

    def leaves(self, arithmetic: Arithmetic) -> list[Array]:
        factors, form, fixed = self.factors, arithmetic.form, self.evidence.fixed
        arrays = [factor.floats for factor in factors] if arithmetic is FLOATS else [getattr(f, form) for f in factors]
        for n in self.sliced:
            array = arrays[n]
            scope = factors[n].scope[: array.ndim]
            if self.evidence.cases is None:
                arrays[n] = array[(*[fixed.get(axis, _EVERYTHING) for axis in scope], ...)]
                continue
            observed = tuple(axis for axis in scope if axis in fixed)
            free = tuple(axis for axis in scope if axis not in fixed)
            keys = row_keys([fixed[axis] for axis in observed], shape_of(observed), self.evidence.cases.size)
            arrays[n] = aligned(array, scope, free + observed).reshape(*shape_of(free), -1).take(keys, -1)
        return arrays

    @lazy
    def least_logs(self) -> list[float]:
        return [factor.least_log for factor in self.factors]

    @lazy
    def may_underflow(self) -> bool:
        return sum(self.least_logs) < LEAST_SAFE_LOG

    def safe_arithmetic(self, exact: bool) -> Arithmetic:
        return EXACT if exact else LOGS if self.may_underflow else FLOATS

    def cost(self, plan: Plan, arithmetic: Arithmetic, keep_all: bool = False) -> tuple[float, float]:
        """Operations and bytes."""
        entries = sum(taken.size for taken, _, _ in plan.steps) + plan.entries if keep_all else plan.entries
        if self.evidence.cases:
            entries += sum(size_of(self.scopes[n]) for n in self.sliced)
        if arithmetic is FLOATS:
            return plan.operations, 8 * entries
        calls = 15_000 * len(plan.steps)
        if arithmetic.form != EXACT.form:
            return calls + 10 * plan.work, 8 * (entries + 3 * min(plan.work, CHUNK))
        whole = sum(self._bits)
        allow_exact(1, whole)
        lengths = [*self._bits[: plan.unit], 0] if plan.unit == len(self._bits) else [whole] * (plan.unit + 1)
        operations = 0.0
        for taken, left, right in plan.steps:
            lengths.append(min(whole, lengths[left] + lengths[right]))
            operations += (taken.work + taken.size) * (60 + lengths[left] * lengths[right] / 900 + lengths[-1] / 30)
        return calls + operations, (entries + min(plan.work, CHUNK)) * (48 + whole / 7)

    @lazy
    def _bits(self) -> list[float]:
        return [math.log2(_denominator(factor)) for factor in self.factors]

    def run(
        self,
        plan: Plan,
        arithmetic: Arithmetic,
        leaves: Sequence[Array] | None = None,
        keep_all: bool = False,
        watch: UnderflowWatch | None = None,
    ) -> list[Any]:
        operations, memory = self.cost(plan, arithmetic, keep_all)
        budget().spend(operations, memory, "The question", ADVICE)
        with _turn if operations < SHORT_OPERATIONS else nullcontext():
            return plan.run(self.leaves(arithmetic) if leaves is None else leaves, arithmetic, keep_all, watch)

    def run_in_floats(self, plan: Plan, leaves: Sequence[Array] | None = None) -> list[Any] | None:
        """The slots, or None if underflow may have changed any entry of any result."""
        watch = UnderflowWatch(self.least_logs) if self.may_underflow else None
        slots = self.run(plan, FLOATS, leaves, watch=watch)
        if watch and watch.has_underflowed and any(slots[slot].min() < TRUSTED for slot in plan.results):
            return None
        return slots

    def solve(self, plan: Plan, exact: bool) -> tuple[list[Any], Arithmetic]:
        """The slots, and the quickest arithmetic that got every entry right."""
        if exact:
            return self.run(plan, EXACT), EXACT
        if slots := self.run_in_floats(plan):
            return slots, FLOATS
        return self.run(plan, LOGS), LOGS

    def numbers(self, array: Any, arithmetic: Arithmetic, without: Factor | None = None) -> Numbers:
        """The result of a product of all the factors, or of all but one."""
        array = np.asarray(array, arithmetic.one.dtype)
        array = array if array.ndim else array.reshape(1)
        if arithmetic.form == EXACT.form:
            denominator = math.prod([_denominator(factor) for factor in self.factors if factor is not without])
            return Rational(array, integers([denominator]))
        return Rounded.from_logs(array) if arithmetic.form == LOGS.form else Rounded(array)


def _denominator(factor: Factor | Function) -> int:
    return 1 if isinstance(factor, Function) else factor.fractions.denominators.item()
