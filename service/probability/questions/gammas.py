"""Draws from Gamma distributions, of which those from Beta and Dirichlet distributions are made."""

import numpy as np

from service.probability.values.arrays import Array

# These are the nanoseconds of one draw, and of one in logs. benchmarks/charges.py checks them.
GAMMA_OPERATIONS, LOG_GAMMA_OPERATIONS = 35, 55
FEWEST_IN_A_TAIL = 10  # Draws. With fewer beyond it, the end of an interval is little more than the farthest draw.


def log_gammas(random: np.random.Generator, shapes: Array, size: int) -> Array:
    """The logs of `size` draws for each shape, along a new last dimension. They never underflow.

    A draw is one of the shape plus 1, times a uniform draw to the power of 1 over the shape.
    """
    shapes, dimensions = shapes[..., np.newaxis], (*shapes.shape, size)
    return np.log(random.standard_gamma(shapes + 1, dimensions)) - random.standard_exponential(dimensions) / shapes


def notes_on_tails(tail: float, draws: int) -> list[str]:
    if tail * draws >= FEWEST_IN_A_TAIL:
        return []
    return [f"An interval comes from {draws:,} draws, which are too few for this level, so it may be too narrow."]
