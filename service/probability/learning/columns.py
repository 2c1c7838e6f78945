"""Getting the columns of a data set ready: which of them name their rows, and their values in one order."""

import numpy as np

from service.base.limits import budget
from service.probability.learning.cases import GAP, Column
from service.probability.values.arrays import Array
from service.probability.values.domains import Domain
from service.probability.values.scalars import as_decimal

FEWEST_IDENTIFIERS = 3  # Two values are a yes and a no, however short the file.
VALUE_OPERATIONS = 400  # Nanoseconds to sort one value. benchmarks/charges.py checks it.


def is_identifier(column: Column, weights: Array) -> bool:
    """Whether it holds text or consecutive whole numbers, over half of them distinct."""
    domain = column.domain
    if len(domain) < FEWEST_IDENTIFIERS:
        return False
    cases = np.maximum(weights[column.codes != GAP], 1).sum()
    if 2 * len(domain) <= cases:
        return False
    if domain.kinds == {int}:
        return int(max(domain.values)) - int(min(domain.values)) + 1 == len(domain)
    return not domain.numeric


def in_order(column: Column) -> Column:
    """With numbers ascending and other values by their spelling, whatever the order of the rows."""
    domain = column.domain
    budget().spend(VALUE_OPERATIONS * len(domain), 0, "Sorting the values")
    order = _ascending(domain) if domain.numeric else np.argsort(np.array(domain.spellings, object))
    codes = np.full(len(domain) + 1, GAP, np.min_scalar_type(-len(domain) - 1))  # A gap's code counts from the end.
    codes[order] = np.arange(len(domain))
    return Column(Domain(domain.decode(order)), codes[column.codes])


def _ascending(domain: Domain) -> Array:
    order = np.argsort(domain.floats)
    floats = domain.floats[order]
    if (floats[1:] > floats[:-1]).all():
        return order
    return np.argsort(np.array(list(map(as_decimal, domain.values))))  # Doubles cannot tell some of them apart.
