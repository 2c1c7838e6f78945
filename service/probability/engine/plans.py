"""Plans: sequences of pairwise steps, whose cost is known before anything is allocated."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain, combinations, repeat
from typing import Any

from service.base.lazy import lazy
from service.base.limits import budget
from service.probability.engine.arithmetic import FLOATS, Arithmetic
from service.probability.engine.factors import Axis, Scope, size_of
from service.probability.engine.ordering import HOPELESS
from service.probability.engine.steps import Step, step
from service.probability.engine.underflow import LEAST_SAFE_LOG, UnderflowWatch
from service.probability.values.arrays import Array

LAST = 2**60  # The rank of an axis that is kept.
WORTH_FREEING = 2**16  # Entries. A smaller plan keeps all that it makes until it ends.
FEW, WORTH_PAIRING = 8, 1000  # Operands, and entries of the largest.
ADVICE = "Ask about fewer variables, or observe more of those between them."


class Plan:
    """Slots hold the leaves, then the number 1, then each step's result. Unchanged once it is handed out."""

    def __init__(self, leaves: Sequence[Scope], functions: Iterable[int], keep: Scope) -> None:
        self.scopes = [*leaves, ()]
        self.unit = len(leaves)
        self.functions = frozenset(functions)
        self.keep = keep
        self.steps: list[tuple[Step, int, int]] = []
        self.results: list[int] = []
        # How many unspent slots hold each axis. An axis is summed out by the step that takes its last two.
        self._holders = dict(Counter(chain(keep, *leaves)))

    def eliminate(self, rank: Mapping[Axis, int]) -> "Plan":
        """Sum out every axis that is not kept, lowest rank first. The results are what is left unmultiplied."""
        self.rank = rank
        scopes, holders = self.scopes, self._holders
        rank_of = ({**rank, **dict.fromkeys(self.keep, LAST)} if self.keep else rank).__getitem__
        buckets: dict[int, list[int]] = {position: [] for position in sorted([*map(rank_of, holders), LAST])}
        for slot in range(self.unit):
            scope = scopes[slot]
            buckets[min(map(rank_of, scope)) if scope else LAST].append(slot)
        for position, slots in buckets.items():
            if slots and position != LAST:
                for function in [slot for slot in slots if slot in self.functions] if self.functions else ():
                    slots += self._weights_of_arguments(function, lambda axis: buckets[rank_of(axis)], slots)
                slot = self._multiply(slots)
                scope = scopes[slot]
                buckets[min(map(rank_of, scope)) if scope else LAST].append(slot)
        self.results = buckets[LAST]
        return self

    def _weights_of_arguments(self, function: int, bucket_of: Callable[[Axis], list[int]], own: list[int]) -> list[int]:
        """Taken early from their buckets, they let the step sum an argument that its target would multiply."""
        *arguments, target = self.scopes[function]
        taken: list[int] = []
        if any(target in self.scopes[slot] for slot in own if slot != function):
            return taken  # The step gathers, so the target multiplies nothing.
        for axis in arguments:
            bucket = bucket_of(axis)
            if bucket is not own and axis.size < target.size and axis not in self.keep:
                weights = [
                    slot for slot in bucket if slot not in self.functions and set(self.scopes[slot]) <= set(arguments)
                ]
                bucket[:] = [slot for slot in bucket if slot not in weights]
                taken += weights
        return taken

    def multiply_out(self) -> "Plan":
        """Leave one result, over the kept axes."""
        slots = self.results
        if len(slots) != 1 or slots[0] in self.functions:
            self.results = [self._multiply(slots or [self.unit])]
        return self

    def _multiply(self, slots: list[int]) -> int:
        """Smallest first and functions last or, where a few large arrays meet, the smallest product first."""
        scopes, functions = self.scopes, self.functions
        if len(slots) > 2 or functions:
            slots.sort(key=lambda slot: (slot in functions, size_of(scopes[slot])))
        while 2 < len(slots) <= FEW and slots[-1] not in functions and size_of(scopes[slots[-1]]) > WORTH_PAIRING:
            pair = min(combinations(slots, 2), key=lambda pair: size_of({*scopes[pair[0]], *scopes[pair[1]]}))
            slots = [*(slot for slot in slots if slot not in pair), self._pair(*pair)]
            slots.sort(key=lambda slot: size_of(scopes[slot]))
        if len(slots) == 1 or slots[0] in functions:
            slots.insert(0, self.unit)
        return reduce(self._pair, slots)

    def _pair(self, left: int, right: int) -> int:
        left_scope, right_scope, holders = self.scopes[left], self.scopes[right], self._holders
        summed: Scope = ()
        for axis in left_scope:
            if axis in right_scope:
                holders[axis] -= 1
            if holders[axis] == 1:
                summed += (axis,)
        for axis in right_scope:
            if holders[axis] == 1 and axis not in left_scope:
                summed += (axis,)
        return self._add(step(left_scope, right_scope, summed, right in self.functions), left, right)

    def _add(self, taken: Step, left: int, right: int) -> int:
        if taken.size > HOPELESS:
            budget().spend(taken.operations, 8 * taken.size, "One step of this question", ADVICE)
        self.steps.append((taken, left, right))
        self.scopes.append(taken.scope)
        return len(self.scopes) - 1

    def _contract(self, left: int, right: int, onto: Scope) -> int:
        left_scope, right_scope = self.scopes[left], self.scopes[right]
        union = dict.fromkeys(left_scope + right_scope)
        summed = tuple([axis for axis in union if axis not in onto and axis not in self.keep])
        return self._add(step(left_scope, right_scope, summed, right in self.functions), left, right)

    def copy(self) -> "Plan":
        """The steps so far, to go on from."""
        plan = Plan(self.scopes[: self.unit], self.functions, self.keep)
        plan.scopes, plan.steps, plan.results = self.scopes.copy(), self.steps.copy(), self.results
        return plan

    def backward(self, axes: Sequence[Axis] = (), leaves: Sequence[int] = ()) -> "Plan":
        """Add to the results the marginal of each axis, then the product of all but each leaf."""
        (root,) = self.results
        scopes = self.scopes
        # A marginal is read where that costs least. The way back to a leaf is a step that nothing else needs.
        cost = list(map(size_of, scopes))
        for taken, left, right in self.steps:
            for operand in (left, right) if left != self.unit else ():
                cost[operand] += taken.operations if operand < self.unit else 0
        holder: dict[Axis, int] = {}
        for slot in sorted(range(root + 1), key=cost.__getitem__, reverse=True):
            if slot not in self.functions:
                holder.update(dict.fromkeys(scopes[slot], slot))
        read_at: dict[int, list[Axis]] = {slot: [] for slot in leaves}
        for axis in axes:
            read_at.setdefault(holder[axis], []).append(axis)
        forward = list(enumerate(self.steps, self.unit + 1))
        needed = set(read_at)
        for slot, (_, left, right) in forward:
            if left in needed or right in needed:
                needed.add(slot)
        # Outside a slot: the product of everything that did not go into it, summed onto its axes.
        outside: dict[int, int] = {}
        marginal: dict[Axis, int] = {}

        def reach(slot: int, rest: int) -> None:
            outside[slot] = rest
            for axis in read_at.get(slot, ()):
                marginal[axis] = self._contract(rest, slot, (axis,))

        reach(root, self.unit)
        for slot, (_, left, right) in reversed(forward):
            for operand, other in ((left, right), (right, left)):
                if operand in needed:
                    rest = outside[slot]
                    reach(operand, rest if other == self.unit else self._contract(rest, other, scopes[operand]))
        self.results = [root, *map(marginal.__getitem__, axes), *map(outside.__getitem__, leaves)]
        return self

    def operations_so_far(self) -> int:
        return sum([taken.operations for taken, _, _ in self.steps])

    operations = lazy(operations_so_far)

    @lazy
    def work(self) -> int:
        return sum([taken.work + taken.size for taken, _, _ in self.steps])

    @lazy
    def _spent(self) -> list[list[int]]:
        """For each step, the earlier results that nothing needs after it."""
        last_use = {slot: position for position, (_, *slots) in enumerate(self.steps) for slot in slots}
        spent: list[list[int]] = [[] for _ in self.steps]
        for slot in last_use.keys() - self.results:
            if slot > self.unit:
                spent[last_use[slot]].append(slot)
        return spent

    @lazy
    def entries(self) -> int:
        """The most that is held at once."""
        held = sum([taken.size for taken, _, _ in self.steps])
        if held <= WORTH_FREEING and self.operations <= 64 * WORTH_FREEING:
            return held
        held = peak = 0
        for (taken, _, _), spent in zip(self.steps, self._spent, strict=True):
            held += taken.size
            peak = max(peak, held + taken.scratch)
            for slot in spent:
                held -= self.steps[slot - self.unit - 1][0].size
        return peak

    def run(
        self,
        leaves: Iterable[Array],
        arithmetic: Arithmetic,
        keep_all: bool = False,
        watch: UnderflowWatch | None = None,
    ) -> list[Any]:
        """The slots. Only the results are sure to be filled, unless `keep_all`."""
        slots: list[Any] = [*leaves, arithmetic.one]
        spent = self._spent if self.entries > WORTH_FREEING and not keep_all else repeat([])
        floors = watch.floors if watch else []
        for (taken, left, right), unneeded in zip(self.steps, spent, strict=False):
            if watch:
                floor = floors[left] + floors[right]
                floors.append(floor if floor >= LEAST_SAFE_LOG else watch.measure(slots, left, right))
            slots.append(
                (taken.floats if arithmetic is FLOATS else taken.kernel(arithmetic))(slots[left], slots[right])
            )
            for slot in unneeded:
                slots[slot] = None
        return slots
