"""What the engine sees of a source: axes, factors over them, and which factors belong together."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from service.base.lazy import lazy
from service.base.problems import Problem
from service.probability.values.arrays import Array
from service.probability.values.notation import as_fractions
from service.probability.values.numbers import Numbers, Rational

SMALL_FUNCTION = 512  # Entries, were it dense.


class Axis:
    """One dimension of the product. Axes are equal only to themselves."""

    __slots__ = ("size",)

    def __init__(self, size: int) -> None:
        self.size = size


Scope = tuple[Axis, ...]


def scope_of(axes: Iterable[Axis]) -> Scope:
    """Each axis once. An axis of one value changes no sum, so no array gets a dimension for it."""
    return tuple(axis for axis in dict.fromkeys(axes) if axis.size > 1)


def shape_of(scope: Iterable[Axis]) -> tuple[int, ...]:
    return tuple([axis.size for axis in scope])


def size_of(scope: Iterable[Axis]) -> int:
    return math.prod([axis.size for axis in scope])


def aligned(array: Array, scope: Scope, onto: Scope) -> Array:
    """A view of an array over `scope` that broadcasts over `onto`, which holds all of its axes."""
    if scope == onto or not scope:
        return array
    moved = array.transpose([scope.index(axis) for axis in onto if axis in scope])
    return moved[tuple(slice(None) if axis in scope else None for axis in onto)]


class Factor:
    """Numbers from 0 to 1 over some axes, converted to each arithmetic on first use.

    `exactly` gives them as fractions, where they themselves are rounded.
    """

    is_function = False
    determines: Axis | None = None  # An axis that has one possible value for each combination of the others.

    def __init__(self, axes: Iterable[Axis], numbers: Numbers, exactly: Callable[[], Numbers] | None = None) -> None:
        self.exactly = exactly
        self.scope = scope_of(axes)
        self.shape = shape_of(self.scope)
        self.numbers = numbers

    def _shaped(self, array: Array) -> Array:
        return array.reshape(self.shape)

    @lazy
    def floats(self) -> Array:
        return self._shaped(self.numbers.floats())

    @lazy
    def logs(self) -> Array:
        return self._shaped(self.numbers.logs())

    @lazy
    def fractions(self) -> Rational:
        return as_fractions(self.exactly() if self.exactly else self.numbers).over_one_denominator()

    @lazy
    def integers(self) -> Array:
        return self._shaped(self.fractions.numerators.astype(object))

    @lazy
    def is_onto(self) -> bool:
        """Whether every entry is positive or, for a function, every value of its target is reached."""
        signs = self.numbers.signs()
        return bool((signs.reshape(-1, self.determines.size).any(0) if self.determines else signs).all())

    @lazy
    def least_log(self) -> float:
        """Of the positive entries. Summed over factors, it bounds how small a product can get."""
        logs = self.numbers.logs()
        return float(logs.min(initial=0, where=logs > -np.inf))


class Function:
    """The factor that is 1 where `target` is `codes` at the arguments, kept as those codes."""

    is_function = True
    least_log = 0.0

    def __init__(self, arguments: Iterable[Axis], target: Axis, codes: Array) -> None:
        arguments = scope_of(arguments)
        self.scope = (*arguments, target)
        self.determines: Axis | None = target
        self.floats = self.logs = self.integers = codes.reshape(shape_of(arguments))

    @lazy
    def is_onto(self) -> bool:
        return bool(np.bincount(self.integers.ravel(), minlength=self.scope[-1].size).all())


def indicator(axes: Iterable[Axis], mask: Array) -> Factor:
    return Factor(axes, Rational(np.atleast_1d(mask).astype(np.int64)))


def function(arguments: Sequence[Axis], target: Axis, codes: Array) -> Factor | Function:
    """A small function is quicker as the dense factor that it stands for."""
    if target.size == 1:
        return indicator((), np.ones(1))
    if codes.size * target.size <= SMALL_FUNCTION:
        dense = indicator((*arguments, target), codes.reshape(-1, 1) == np.arange(target.size))
        dense.determines = target
        return dense
    return Function(arguments, target, codes)


class Node:
    """Factors whose product sums to 1 over their own axes: left out unless a question leads to them."""

    __slots__ = ("factors", "parents")

    def __init__(self, factors: Sequence[Factor | Function], parents: Sequence["Node"]) -> None:
        self.factors = factors
        self.parents = parents


def ancestry(nodes: Iterable[Node]) -> list[Factor | Function]:
    """The factors of these nodes and of all their ancestors."""
    found = list(dict.fromkeys(nodes))
    seen = set(found)
    factors: list[Factor | Function] = []
    for node in found:
        factors += node.factors
        for parent in node.parents:
            if parent not in seen:
                seen.add(parent)
                found.append(parent)
    return factors


def footprint(factors: Iterable[Factor | Function]) -> int:
    """About how many bytes factors take, once they have been used in every arithmetic and in a standing plan."""
    return sum(6000 + (32 * size_of(f.scope[:-1]) if f.is_function else 32 * size_of(f.scope)) for f in factors)


class Hazard:
    """Outcomes at which something is wrong. It matters only if one of them is possible."""

    def __init__(self, axes: Scope, mask: Array, nodes: Sequence[Node], problem: Problem) -> None:
        self.factor = indicator(axes, np.broadcast_to(mask, shape_of(axes) or 1))
        self.nodes = nodes
        self.problem = problem
