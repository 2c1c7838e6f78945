"""Comparing means by the Bayesian bootstrap: an arm's values are weighted by a Dirichlet of their counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from service.base.limits import budget
from service.probability.questions.experiments.standings import FEWER_ARMS, Contest, Standings
from service.probability.questions.gammas import GAMMA_OPERATIONS
from service.probability.values.arrays import Array

DRAWS = 2**16  # A probability then has a standard error of 0.002 at most, which is a fifth of its tolerance.
SEED = 0
GAUSS_POINTS = 8
EXHAUSTED = 1e-12  # What is left of a Lanczos vector, once the values have no more distinct points to give.
DOUBT = 0.001  # The baseline's sign is in doubt if it has this chance of being the other.
# These are the nanoseconds and bytes of ranking one draw of an arm, and of condensing one of its values.
DRAW_OPERATIONS, DRAW_BYTES = 70, 10
VALUE_OPERATIONS, VALUE_BYTES = 200, 120


class Sample(NamedTuple):
    """An arm's distinct values, ascending, and the number of cases of each."""

    values: Array
    counts: Array

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.counts))

    @property
    def standard_error(self) -> float:
        """Of the mean, under the bootstrap."""
        variance = np.average((self.values - self.mean) ** 2, weights=self.counts)
        return float(np.sqrt(variance / (self.counts.sum() + 1)))

    def where(self, mask: Array) -> "Sample":
        return Sample(self.values[mask], self.counts[mask])


def standings(samples: Sequence[Sample], contest: Contest) -> Standings:
    draws = _draws(samples)
    sign = 1 if contest.highest_wins else -1
    best = draws.max(axis=0) if contest.highest_wins else draws.min(axis=0)
    baseline = draws[contest.baseline]
    means = np.array([sample.mean for sample in samples])
    # A loss is the leader's plus the gap between their means, which is known exactly.
    leader = (sign * means).argmax()
    wins = np.array([np.count_nonzero(arm == best) for arm in draws])
    lifts = None
    if _has_a_sure_sign(baseline, contest.tail):
        lifts = np.array([np.quantile(arm / baseline - 1, contest.lift_levels) for arm in draws])
    return Standings(
        means=means,
        intervals=np.array([np.quantile(arm, [contest.tail, 1 - contest.tail]) for arm in draws]),
        chances_of_best=wins / wins.sum(),
        losses=abs(best - draws[leader]).mean() + abs(means[leader] - means),
        chances_of_better=np.array([np.mean(sign * arm > sign * baseline) for arm in draws]),
        lifts=lifts,
    )


def _has_a_sure_sign(draws: Array, tail: float) -> bool:
    chance_of_the_other = min(np.mean(draws <= 0), np.mean(draws >= 0))
    return bool(chance_of_the_other < min(DOUBT, tail))


def _draws(samples: Sequence[Sample]) -> Array:
    """A row of draws of each arm's mean."""
    account, sizes = budget(), [len(sample.values) for sample in samples]
    account.retain(DRAW_BYTES * DRAWS * len(samples), "The draws", FEWER_ARMS)
    account.spend(VALUE_OPERATIONS * sum(sizes), VALUE_BYTES * max(sizes), "The comparison", FEWER_ARMS)
    samples = list(map(condensed, samples))
    operations = [DRAWS * (DRAW_OPERATIONS + GAMMA_OPERATIONS * len(sample.values)) for sample in samples]
    account.foresee(sum(operations), "The comparison", FEWER_ARMS)
    random = np.random.default_rng(SEED)
    draws = np.empty((len(samples), DRAWS))
    for row, sample, cost in zip(draws, samples, operations, strict=True):
        account.spend(cost, DRAW_BYTES * DRAWS * len(sample.values), "The comparison", FEWER_ARMS)
        weights = random.standard_gamma(sample.counts[:, np.newaxis], (len(sample.counts), DRAWS))
        row[:] = sample.mean + (sample.values - sample.mean) @ weights / weights.sum(axis=0)
    return draws


def condensed(sample: Sample) -> Sample:
    """A few values whose bootstrap has the same first 15 moments, however many values the sample has.

    The moments of a Dirichlet mean depend only on those of its counts (the Cifarelli-Regazzoni identity), which a
    Gauss rule keeps. Ends that add up to less than one case get rules of their own, or they would take all its points.
    """
    is_low = sample.counts.cumsum() < 1
    is_high = sample.counts[::-1].cumsum()[::-1] < 1
    rules = [_gauss_rule(sample.where(part)) for part in (is_low, ~is_low & ~is_high, is_high)]
    return Sample(*map(np.concatenate, zip(*rules, strict=True)))


def _gauss_rule(sample: Sample) -> Sample:
    """By the Lanczos process, and the eigenvectors of its matrix (Golub and Welsch)."""
    if len(sample.values) <= GAUSS_POINTS:
        return sample
    total, mean, span = sample.counts.sum(), sample.mean, np.ptp(sample.values)
    points = (sample.values - mean) / span
    basis = np.sqrt(sample.counts / total)[np.newaxis]
    while len(basis) < GAUSS_POINTS:
        following = points * basis[-1]
        for _ in range(2):  # One pass leaves rounding errors, which a far outlier would magnify.
            following -= basis @ following @ basis
        length = np.linalg.norm(following)
        if length < EXHAUSTED:
            break
        basis = np.vstack([basis, following / length])
    nodes, vectors = np.linalg.eigh(basis * points @ basis.T)
    return Sample(mean + span * nodes, total * vectors[0] ** 2)
