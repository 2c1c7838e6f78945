"""The arithmetics that a plan can run in, and the two kinds of step in any of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from service.probability.engine.factors import Axis, Scope, aligned, shape_of, size_of
from service.probability.values.arrays import Array, log_sum, scattered_log_sum, scattered_max, scattered_sum

CHUNK = 2**20  # Entries of a product that are held at once.


@dataclass(frozen=True, eq=False)
class Arithmetic:
    form: str  # The attribute of a factor that it computes with.
    one: Array
    zero: float
    times: np.ufunc
    reduce: Callable[[Array, tuple[int, ...]], Any]
    scatter: Callable[[Array, Array, int], Array]

    def array(self, result: Any) -> Array:
        return np.asarray(result, self.one.dtype)

    def truths(self, mask: Array) -> Array:
        return np.where(mask, self.one, self.array(self.zero))

    def maximizing(self) -> "Arithmetic":
        return replace(self, reduce=np.maximum.reduce, scatter=partial(scattered_max, least=self.zero))

    def contract(self, left: Array, right: Array, left_scope: Scope, right_scope: Scope, scope: Scope) -> Array:
        """Align, multiply and reduce: the product of two arrays, over `scope` alone."""
        summed = tuple(axis for axis in dict.fromkeys(left_scope + right_scope) if axis not in scope)
        union = summed + scope
        if summed and scope and size_of(union) > CHUNK:
            axis = max(scope, key=lambda axis: axis.size)
            if axis.size > 1:
                halves = [
                    self.contract(
                        _cut(left, left_scope, axis, part),
                        _cut(right, right_scope, axis, part),
                        *(tuple(half if a is axis else a for a in s) for s in (left_scope, right_scope, scope)),
                    )
                    for half, part in _halves(axis)
                ]
                return np.concatenate(halves, scope.index(axis))
        product = self.times(aligned(left, left_scope, union), aligned(right, right_scope, union), order="C")
        return self.array(self.reduce(product, tuple(range(len(summed)))) if summed else product)

    def apply(self, array: Array, codes: Array, array_scope: Scope, function_scope: Scope, scope: Scope) -> Array:
        """The same for an array and a function: gather along its target, reduce, scatter to its target."""
        arguments, target = function_scope[:-1], function_scope[-1]
        space, values = gathered(array, codes, array_scope, function_scope)
        kept = tuple(axis for axis in space if axis in scope or (target in scope and axis in arguments))
        if len(kept) < len(space):
            values = self.array(self.reduce(values, tuple(n for n, axis in enumerate(space) if axis not in kept)))
        if target not in scope:
            return aligned(values, kept, scope)
        targets, stride = np.zeros((), np.intp), 1
        for axis in reversed(scope):
            index = (codes, arguments) if axis is target else (np.arange(axis.size), (axis,))
            targets = targets + aligned(index[0] * np.intp(stride), index[1], kept)
            stride *= axis.size
        targets = np.broadcast_to(targets, values.shape)
        return self.scatter(targets.ravel(), values.ravel(), stride).reshape(shape_of(scope))


def gathered(array: Array, codes: Array, array_scope: Scope, function_scope: Scope) -> tuple[Scope, Array]:
    """The array over the function's arguments and its own other axes, the target replaced by the codes."""
    arguments, target = function_scope[:-1], function_scope[-1]
    others = tuple(axis for axis in array_scope if axis not in function_scope)
    space = arguments + others
    if target not in array_scope:
        return space, np.broadcast_to(aligned(array, array_scope, space), shape_of(space))
    shared = tuple(axis for axis in arguments if axis in array_scope)
    positions = (aligned(np.arange(axis.size), (axis,), arguments) for axis in shared)
    return space, np.asarray(aligned(array, array_scope, (target, *shared, *others))[codes, *positions], array.dtype)


def _halves(axis: Axis) -> list[tuple[Axis, slice]]:
    middle = axis.size // 2
    return [(Axis(middle), slice(middle)), (Axis(axis.size - middle), slice(middle, None))]


def _cut(array: Array, scope: Scope, axis: Axis, part: slice) -> Array:
    return array[tuple(part if other is axis else slice(None) for other in scope)] if axis in scope else array


FLOATS = Arithmetic("floats", np.array(1.0), 0.0, np.multiply, np.add.reduce, scattered_sum)
LOGS = Arithmetic("logs", np.array(0.0), -np.inf, np.add, log_sum, scattered_log_sum)
EXACT = Arithmetic("integers", np.array(1, object), 0, np.multiply, np.add.reduce, scattered_sum)
