"""One step of a plan: its cost, and the quickest way to take it in floats."""

from collections.abc import Callable
from functools import lru_cache, partial
from operator import methodcaller
from string import ascii_letters
from typing import NamedTuple

import numpy as np
from numpy._core.multiarray import c_einsum  # np.einsum without its dispatch, which is most of a small step

from service.probability.engine.arithmetic import FLOATS, Arithmetic
from service.probability.engine.factors import Axis, Scope, aligned, shape_of, size_of
from service.probability.values.arrays import Array

Kernel = Callable[[Array, Array], Array]

CALL_OPERATIONS = 1500  # What any step costs, however small.
FUNCTION_OPERATIONS = 8  # For each entry that is gathered or scattered.
SMALL_WORK = 600  # Entries of a product, up to which laying operands out costs more than it saves.
LONG_AXIS = 32
LOW_REUSE = 3  # Products for each entry read or written, above which matrix routines win.


class Step(NamedTuple):
    floats: Kernel
    scope: Scope  # Of the result.
    size: int  # Entries of the result.
    work: int  # Entries of the product.
    scratch: int  # Entries held only while the step runs.
    operations: int
    left: Scope
    right: Scope
    is_function: bool  # Whether the right side is one.

    def kernel(self, arithmetic: Arithmetic) -> Kernel:
        method = arithmetic.apply if self.is_function else arithmetic.contract
        return lambda left, right: method(left, right, self.left, self.right, self.scope)


@lru_cache(maxsize=16_384)
def step(left: Scope, right: Scope, summed: Scope, is_function: bool = False) -> Step:
    """The product of two operands with some axes summed out. The step chooses the result's layout."""
    union = left + tuple([axis for axis in right if axis not in left])
    scope = tuple([axis for axis in union if axis not in summed])
    work, size = size_of(union), size_of(scope)
    if is_function:
        work //= right[-1].size
        kernel: Kernel = partial(FLOATS.apply, array_scope=left, function_scope=right, scope=scope)
        if right[-1].size == 2 and work > SMALL_WORK and right[-1] in scope and right[-1] not in left:
            kernel, scope = _either(step(left, right[:-1], summed), right[-1])
        operations = 10 * CALL_OPERATIONS + FUNCTION_OPERATIONS * work + size
        return Step(kernel, scope, size, work, 3 * work, operations, left, right, True)
    if work <= SMALL_WORK or left == right == scope:
        kernel = _small(left, right, scope)
        return Step(kernel, scope, size, work, 0, CALL_OPERATIONS + work, left, right, False)
    copies = size_of(left) + size_of(right)
    longest = max(union, key=lambda axis: axis.size)
    is_stack = any(axis in left and axis in right for axis in scope)
    is_shared = longest.size >= LONG_AXIS and longest in left and longest in right
    if is_stack and is_shared and work <= LOW_REUSE * (copies + size):
        scope = _last(longest, scope)
        kernel = _along(longest, left, right, scope)
    else:
        kernel, scope = _matmul(left, right, summed, longest)
    operations = 3 * CALL_OPERATIONS + work // 8 + copies + size
    return Step(kernel, scope, size, work, copies, operations, left, right, False)


def _small(left: Scope, right: Scope, scope: Scope) -> Kernel:
    """Even `einsum` is mostly overhead at this size, so the simplest steps do without it."""
    if left == scope and right == scope[len(scope) - len(right) :]:
        return np.multiply
    if len(left) <= 2 and len(right) <= 2 and left[-1:] == right[:1] != () and scope == left[:-1] + right[1:]:
        return np.ndarray.dot
    return partial(c_einsum, _subscripts(scope, left, right))


def _either(masked: Step, target: Axis) -> tuple[Kernel, Scope]:
    """A function with two values, such as an event, is quicker as two masks than as a scatter."""
    return lambda a, codes: np.stack([masked.floats(a, (codes == n).astype(float)) for n in (0, 1)]), (
        target,
        *masked.scope,
    )


def _subscripts(result: Scope, *operands: Scope) -> str:
    letter = dict(zip(dict.fromkeys(sum(operands, ())), ascii_letters, strict=False)).__getitem__
    return ",".join(["".join(map(letter, operand)) for operand in operands]) + "->" + "".join(map(letter, result))


def _last(axis: Axis, scope: Scope) -> Scope:
    return (*[other for other in scope if other is not axis], axis) if axis in scope else scope


def _along(axis: Axis, left: Scope, right: Scope, scope: Scope) -> Kernel:
    """Many tiny matrices are quicker as a few long vectors, so the long axis goes last in memory."""
    first, second = _last(axis, left), _last(axis, right)
    subscripts = _subscripts(scope, first, second)
    return lambda a, b: c_einsum(
        subscripts, np.ascontiguousarray(aligned(a, left, first)), np.ascontiguousarray(aligned(b, right, second))
    )


def _matmul(left: Scope, right: Scope, summed: Scope, longest: Axis) -> tuple[Kernel, Scope]:
    """Both operands as stacks of matrices. The one with the longest axis gives the columns, so that it ends last."""
    is_swapped = longest not in right
    if is_swapped:
        left, right = right, left
    larger = left if size_of(left) >= size_of(right) else right
    stack = tuple([axis for axis in larger if axis in left and axis in right and axis not in summed])
    inner = tuple([axis for axis in larger if axis in left and axis in right and axis in summed])
    rows = tuple([axis for axis in left if axis not in right and axis not in summed])
    columns = tuple([axis for axis in right if axis not in left and axis not in summed])
    columns = _last(longest, columns) if longest.size >= LONG_AXIS else columns
    lay_left, lay_right = _laying_out(left, stack + rows + inner), _laying_out(right, stack + inner + columns)
    count, depth = size_of(stack), size_of(inner)
    first, second = (count, -1, depth), (count, depth, -1)
    scope = stack + rows + columns
    shape, multiply = shape_of(scope), np.matmul if inner else np.multiply

    def kernel(a: Array, b: Array) -> Array:
        if is_swapped:
            a, b = b, a
        return multiply(lay_left(a).reshape(first), lay_right(b).reshape(second)).reshape(shape)

    return kernel, scope


def _laying_out(scope: Scope, layout: Scope) -> Callable[[Array], Array]:
    """Axes that the layout lacks are this operand's alone, and are summed at once."""
    if len(layout) < len(scope):
        return partial(c_einsum, _subscripts(layout, scope))
    return methodcaller("transpose", [scope.index(axis) for axis in layout])
