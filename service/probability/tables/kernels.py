"""Kernel density estimation: a normal curve on each sample."""

from itertools import pairwise

import numpy as np

from service.probability.arrays import Array
from service.probability.problems import invalid
from service.probability.tables.curves import Curves

SCOTT_EXPONENT = -0.2
# A gap ends a cluster if it is GAP_RATIO times as wide as the NEIGHBOURS gaps on one side of it together.
NEIGHBOURS = 10
GAP_RATIO = 5
BLURRING_RATIO = 2  # A bandwidth blurs a cluster if it is this many times the cluster's own.


def kernels(samples: Array, bandwidth: float | None) -> Curves:
    values, counts = np.unique(samples, return_counts=True)
    if bandwidth is not None:
        return Curves(values, np.full(len(values), bandwidth), counts)
    if len(values) == 1:
        raise invalid("The samples are all equal, so they suggest no bandwidth. Give one.")
    return Curves(values, _bandwidths(values, counts), counts)


def _bandwidths(values: Array, counts: Array) -> Array:
    """Scott's rule. Over clusters that lie far apart it would measure their distance, so there each has its own."""
    overall = _scott(values, counts)
    bounds = [0, *_cluster_starts(values), len(values)]
    sizes = np.diff(bounds)
    own = np.array([_scott(values[start:end], counts[start:end]) for start, end in pairwise(bounds)])
    narrowest = own[sizes > NEIGHBOURS].min(initial=overall)
    if overall < BLURRING_RATIO * narrowest:
        return np.full(len(values), overall)
    # A few stray samples say too little about their own spread.
    return np.where(sizes > NEIGHBOURS, own, narrowest).repeat(sizes)


def _cluster_starts(values: Array) -> Array:
    spans = values[NEIGHBOURS:] - values[:-NEIGHBOURS]
    unknown = np.full(min(NEIGHBOURS, len(values)), np.inf)
    before = np.concatenate([unknown, spans])[:-1]
    after = np.concatenate([spans, unknown])[1:]
    return 1 + np.flatnonzero(np.diff(values) > GAP_RATIO * np.minimum(before, after))


def _scott(values: Array, counts: Array) -> float:
    if len(values) == 1:
        return 0.0
    return float(np.sqrt(np.cov(values, fweights=counts)) * counts.sum() ** SCOTT_EXPONENT)
