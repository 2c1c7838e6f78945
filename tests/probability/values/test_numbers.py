"""Exact and rounded arrays, against Python's fractions."""

import math
import operator
import random
from fractions import Fraction

import numpy as np
import pytest

from service.probability.values.integers import common_denominator, integers
from service.probability.values.notation import read_numbers, write_cells, write_fractions
from service.probability.values.numbers import Rational

# These lengths lie on both sides of the limits of a double's mantissa, a machine word and a double's range.
lengths = pytest.mark.parametrize("bits", [3, 26, 31, 53, 62, 63, 200, 1100])


def drawn(bits, seed):
    rng = random.Random(seed)
    return [Fraction(rng.randrange(1, 2**bits), rng.randrange(1, 2**bits)) for _ in range(6)]


def exact(fractions):
    return Rational(
        integers([each.numerator for each in fractions]), integers([each.denominator for each in fractions])
    )


def logs(fractions):
    return pytest.approx([math.log(each.numerator) - math.log(each.denominator) for each in fractions], abs=1e-9)


@lengths
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv])
def test_exact_arithmetic_never_overflows(bits, operation):
    left = drawn(bits, 1)
    right = [each * (-1) ** n for n, each in enumerate(drawn(bits, 2))]
    assert operation(exact(left), exact(right)).fractions() == list(map(operation, left, right))


@lengths
def test_each_run_is_normalized_exactly(bits):
    weights = drawn(bits, 3)
    expected = [weight / sum(run) for run in (weights[:2], weights[2:]) for weight in run]
    assert exact(weights).normalized(np.array([0, 2])).fractions() == expected


@lengths
def test_ranking_tells_close_fractions_apart(bits):
    fractions = drawn(bits, 4)
    fractions += [fractions[0], fractions[1] + Fraction(1, 2**bits)]
    _, ranks = exact(fractions).ranked()
    assert ranks.tolist() == list(map(sorted(set(fractions)).index, fractions))


@lengths
def test_fractions_are_read_back_as_written(bits):
    fractions = drawn(bits, 5)
    assert read_numbers(write_fractions(exact(fractions))).fractions() == fractions


@pytest.mark.parametrize("exponent", [0, -200, -5000, 200])
@pytest.mark.parametrize("operation", [operator.add, operator.mul, operator.truediv])
def test_rounded_arithmetic_never_underflows(exponent, operation):
    left, right = ([each * Fraction(10) ** exponent for each in drawn(30, seed)] for seed in (6, 7))
    expected = logs(map(operation, left, right))
    result = operation(exact(left).rounded(), exact(right).rounded())
    assert result.logs().tolist() == expected
    assert read_numbers(write_cells(result, exact=True), rounded=True).logs().tolist() == expected


def test_a_common_denominator_is_given_up_once_it_is_too_long():
    assert common_denominator(range(1, 11), lambda bits: bits <= 12) == 2520
    assert common_denominator(range(1, 12), lambda bits: bits <= 12) is None
