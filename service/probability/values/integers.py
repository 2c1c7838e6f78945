"""Arrays of integers that never overflow, and what long ones cost."""

import math
from typing import Any

import numpy as np

from service.base.limits import budget
from service.probability.values.arrays import Array

DIGITS_PER_BIT = math.log10(2)
WORD_BITS = 62


def integers(whole_numbers: Any) -> Array:
    """An array of machine words if all fit, else of Python's integers."""
    try:
        array = np.asarray(whole_numbers, np.int64)
        if bit_length(array) <= WORD_BITS:
            return array
    except OverflowError:
        pass
    return np.asarray(whole_numbers, object)


def bit_length(array: Array) -> int:
    if array.size <= 64:
        return int(max(map(abs, array.ravel().tolist()), default=0)).bit_length()
    return max(int(array.max(initial=0)), -int(array.min(initial=0))).bit_length()


def product(left: Array, right: Array) -> Array:
    if right.shape == (1,) and right.item() == 1:
        return left
    if left.dtype != object and bit_length(left) + bit_length(right) > WORD_BITS:
        left = left.astype(object)
    return left * right


def exact_cost(count: float, bits: float) -> tuple[float, float]:
    """Operations and bytes for one step on `count` integers this long. Long division is quadratic."""
    if bits <= WORD_BITS:
        return count, 8 * count
    return count * (100 + bits * bits / 1000), count * (40 + bits / 7)


def allow_exact(count: float, bits: float) -> None:
    what, advice = "The exact result", "It is too long to keep in fractions."
    budget().allow("max_exact_digits", bits * DIGITS_PER_BIT, what + " could have {} digits", advice)
    if count > 1:
        budget().spend(*exact_cost(count, bits), what, advice)


def is_affordable(count: float, bits: float, operations: float) -> bool:
    """Whether `count` fractions this long are within the limit on digits, and cost at most `operations`."""
    if bits <= WORD_BITS:
        return True
    return bits * DIGITS_PER_BIT <= budget().limits.max_exact_digits and exact_cost(count, bits)[0] <= operations
