"""How rounded numbers were made, so that a few of them can be worked out again at a higher precision.

Recipes form a graph whose leaves are exact. An entry is named by its position in the flattened array.
"""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from service.base.limits import budget
from service.probability.rounding.enclosures import Enclosure, Undecided
from service.probability.values.arrays import Array, ranked, row_keys, run_starts
from service.probability.values.numbers import Rational

PRECISIONS = (256, 1024, 4096, 16384)  # Bits, tried in turn.
# Costs in operations: one step on one enclosure at the lowest precision, one recipe, and one of its entries.
STEP_COST = 20_000
RECIPE_COST = 100_000
ENTRY_COST = 100
COST_GROWTH = 1.7  # A function's cost grows as this power of the precision, and a single step's in proportion.
ENCLOSURE_BYTES = 400  # Apart from its digits.
ADVICE = "Rewrite it without subtracting or comparing nearly equal numbers, or use fewer values."
_lock = threading.Lock()  # The caches of constants in mpmath are not safe for threads.

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Entries:
    """Some entries of an array: each is `values[code]`. A value is None where the precision was too low."""

    values: list[Any]
    codes: Array


class Recipe(ABC):
    def __init__(self, shape: Shape, sources: Sequence["Recipe"], own_bytes: int = 0) -> None:
        self.shape = shape
        self.sources = sources
        self.height: int = 1 + max((source.height for source in sources), default=0)
        self.bytes: int = own_bytes + max((source.bytes for source in sources), default=0)
        self.bytes += sum(source.bytes for source in sources if not source.sources)

    def needs(self, positions: Array) -> list[Array]:
        """The positions in each source that these entries follow from. By default the sources broadcast."""
        return [broadcast_positions(positions, source.shape, self.shape) for source in self.sources]

    @abstractmethod
    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        """The enclosures at these positions, from those that it `needs`."""


class Exact(Recipe):
    def __init__(self, numbers: Rational) -> None:
        super().__init__(numbers.shape, (), sum(array.nbytes for array in numbers.arrays))
        self.numbers = numbers

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        numbers = self.numbers[np.unravel_index(positions, self.shape)]
        holders, codes = numbers.ranked()
        _charge(len(holders), max(precision, numbers.bits))
        fractions = numbers[holders].fractions()
        return Entries([Enclosure.of(*fraction.as_integer_ratio(), precision) for fraction in fractions], codes)


class Unknown(Recipe):
    """Of numbers that were rounded outside any expression."""

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        return Entries([None], np.zeros(len(positions), np.intp))


class Applied(Recipe):
    """A formula on enclosures, entry by entry. It costs as much as `steps` simple ones."""

    def __init__(self, formula: Callable[..., Enclosure], sources: Sequence[Recipe], steps: int = 1) -> None:
        super().__init__(np.broadcast_shapes(*(source.shape for source in sources)), sources)
        self.formula = formula
        self.steps = steps

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        keys = row_keys([each.codes for each in inputs], [len(each.values) for each in inputs], len(positions))
        holders, codes = ranked(keys)
        _charge(len(holders), precision, self.steps)
        columns = [[each.values[code] for code in each.codes[holders].tolist()] for each in inputs]
        return Entries([_attempt(self.formula, *operands) for operands in zip(*columns, strict=True)], codes)


class Moved(Recipe):
    """The source's entries, indexed, reshaped or transposed."""

    def __init__(self, source: Recipe, move: Callable[[Array], Array], shape: Shape) -> None:
        super().__init__(shape, [source])
        self.move = move

    def needs(self, positions: Array) -> list[Array]:
        before = self.sources[0].shape
        budget().spend(math.prod(before) + math.prod(self.shape), 0, "The expression")
        return [self.move(np.arange(math.prod(before)).reshape(before)).flat[positions]]

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        return inputs[0]


class Chosen(Recipe):
    """The first source where a condition holds, and the second elsewhere."""

    def __init__(self, condition: Array, then: Recipe, otherwise: Recipe) -> None:
        shape = np.broadcast_shapes(condition.shape, then.shape, otherwise.shape)
        super().__init__(shape, [then, otherwise], condition.size)
        self.condition = np.broadcast_to(condition, shape)

    def needs(self, positions: Array) -> list[Array]:
        then, otherwise = super().needs(positions)
        holds = self.condition.flat[positions]
        return [then[holds], otherwise[~holds]]

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        then, otherwise = inputs
        holds = self.condition.flat[positions]
        codes = np.empty(len(positions), np.intp)
        codes[holds] = then.codes
        codes[~holds] = otherwise.codes + len(then.values)
        return Entries(then.values + otherwise.values, codes)


class Merged(Recipe):
    """One entry for each group of the source's, which doubles could not tell apart. It encloses them all."""

    def __init__(self, source: Recipe, groups: Array, count: int) -> None:
        super().__init__((count,), [source], groups.nbytes)
        self.groups = groups

    def needs(self, positions: Array) -> list[Array]:
        budget().spend(ENTRY_COST * len(self.groups), 0, "The expression")
        return [np.flatnonzero(np.isin(self.groups, positions))]

    def entries(self, positions: Array, inputs: Sequence[Entries], precision: int) -> Entries:
        (members,), (source,) = self.needs(positions), inputs
        pairs = np.unique(self.groups[members] * len(source.values) + source.codes)
        groups, codes = np.divmod(pairs, len(source.values))
        _charge(len(pairs), PRECISIONS[0])
        runs = np.split(codes, run_starts(groups)[1:])
        hulls = [_attempt(_around, *(source.values[code] for code in run.tolist())) for run in runs]
        return Entries(hulls, np.arange(len(hulls)))


def _around(*members: Enclosure) -> Enclosure:
    return Enclosure.around(members)


def broadcast_positions(positions: Array, shape: Shape, wider: Shape) -> Array:
    """The positions in an array of `shape` that broadcasting takes to these positions in a wider one."""
    if shape == wider:
        return positions
    coordinates = np.unravel_index(positions, wider)[-len(shape) :]
    return np.ravel_multi_index(coordinates, shape, mode="clip")


def _attempt(function: Callable[..., Any], *operands: Enclosure | None) -> Any:
    if any(operand is None for operand in operands):
        return None
    try:
        with _lock:
            return function(*operands)
    except Undecided:
        return None


def _charge(count: int, precision: int, steps: int = 1) -> None:
    growth = COST_GROWTH if steps > 1 else 1
    operations = count * steps * STEP_COST * (precision / PRECISIONS[0]) ** growth
    memory = count * (ENCLOSURE_BYTES + precision // 4)
    budget().spend(operations, memory, "Working out the expression to more digits", ADVICE)


def _enclosed(root: Recipe, positions: Array, precision: int) -> Entries:
    """The enclosures at ascending positions. It loops, since a long sum is too deep for recursion."""
    recipes = _ancestry(root)
    requests: dict[Recipe, list[Array]] = {root: [positions]}
    wanted: dict[Recipe, Array] = {}
    needs: dict[Recipe, list[Array]] = {}
    memory = 0
    for recipe in recipes:
        asked = np.concatenate(requests.pop(recipe, [positions[:0]]))
        if not len(asked):
            continue
        memory += ENTRY_COST * len(asked)
        budget().spend(RECIPE_COST + ENTRY_COST * len(asked), memory, "The expression", ADVICE)
        wanted[recipe] = asked[ranked(asked)[0]]
        needs[recipe] = recipe.needs(wanted[recipe])
        for source, needed in zip(recipe.sources, needs[recipe], strict=True):
            requests.setdefault(source, []).append(needed)
    found: dict[Recipe, Entries] = {}

    def found_at(source: Recipe, needed: Array) -> Entries:
        if not len(needed):
            return Entries([], needed)
        return Entries(found[source].values, found[source].codes[np.searchsorted(wanted[source], needed)])

    for recipe in reversed(wanted):
        inputs = list(map(found_at, recipe.sources, needs.pop(recipe)))
        found[recipe] = recipe.entries(wanted[recipe], inputs, precision)
        memory += len(found[recipe].values) * (ENCLOSURE_BYTES + precision // 4)
        budget().spend(0, memory, "The expression", ADVICE)
    return found[root]


def _ancestry(root: Recipe) -> list[Recipe]:
    """The root and all that it follows from, each before its sources."""
    seen, waiting = {root: None}, [root]
    while waiting:
        for source in waiting.pop().sources:
            if source not in seen:
                seen[source] = None
                waiting.append(source)
    return sorted(seen, key=lambda recipe: -recipe.height)


def worked_out(recipe: Recipe, positions: Array, read: Callable[[Enclosure], Any]) -> Entries:
    """What `read` makes of the entries at ascending positions, each at the first precision that decides it."""
    values: list[Any] = [None]
    codes = np.zeros(len(positions), np.intp)
    pending = np.arange(len(positions))
    for precision in PRECISIONS:
        entries = _enclosed(recipe, positions[pending], precision)
        _charge(len(entries.values), PRECISIONS[0])
        readings = [_attempt(read, value) for value in entries.values]
        is_decided = np.array([reading is not None for reading in readings])[entries.codes]
        codes[pending[is_decided]] = len(values) + entries.codes[is_decided]
        values += readings
        pending = pending[~is_decided]
        if not len(pending):
            break
    return Entries(values, codes)
