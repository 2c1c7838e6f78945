"""The ratio of two independent rates, each with a Beta distribution."""

import numpy as np

from service.probability.questions.experiments import betas, quadrature
from service.probability.questions.experiments.betas import Betas
from service.probability.questions.experiments.quadrature import Panels
from service.probability.values.arrays import Array

AROUND_THE_BEND = np.array([-16, -8, -4, -2, 0, 2, 4, 8, 16, 32])  # In log-odds.


def log_ratio_quantiles(rates: Betas, tops: Array, bottoms: Array, levels: Array) -> Array:
    """For each pair of rates, given by their positions, a quantile of log(top / bottom)."""

    def cdfs(positions: Array, log_ratios: Array) -> tuple[Array, Array]:
        top, bottom = tops[positions], bottoms[positions]
        # A ratio above 1 is turned over, since a multiple of a rate could pass 1 and put a kink in the integrand.
        is_turned = log_ratios > 0
        smaller, larger = np.where(is_turned, [bottom, top], [top, bottom])
        below, slopes = chances_below(rates.rows(smaller), rates.rows(larger), -abs(log_ratios))
        return np.where(is_turned, 1 - below, below), slopes

    a, b = rates.a.ravel(), rates.b.ravel()
    of_logs = betas.log_gamma_cumulants(a) - betas.log_gamma_cumulants(a + b)
    cumulants = betas.of_difference(of_logs[:, tops], of_logs[:, bottoms])
    return quadrature.quantiles(cdfs, levels, betas.guessed_quantiles(cumulants, levels))


@np.errstate(all="ignore")
def chances_below(smaller: Betas, larger: Betas, log_shares: Array) -> tuple[Array, Array]:
    """For each pair, P(smaller <= share * larger), and its slope in the log of the share. No share is above 1.

    The integral is over the larger rate's log-odds, in panels that are cut for both densities.
    """
    share = _Share(log_shares[:, np.newaxis])
    cuts = np.hstack([larger.cuts, share.larger_at(smaller.cuts), share.bend(smaller) + AROUND_THE_BEND])
    cuts = np.maximum(cuts, np.minimum(larger.cuts[:, :1], share.larger_at(smaller.cuts[:, :1])))
    panels = Panels(betas.cut_off(np.sort(cuts), larger.cuts[:, -1:]), 2 * len(cuts))
    log_odds, log_stretches = share.smaller_at(panels.nodes)
    of_smaller = np.exp(smaller.log_densities(log_odds) + log_stretches)
    of_larger = larger.densities(panels.nodes)
    chances = panels.integral(of_larger * panels.running_integral(of_smaller))
    return chances, panels.integral(of_larger * of_smaller * (1 + np.exp(panels.nodes)))


class _Share:
    """It converts between the log-odds of two rates, of which the smaller is a fixed share of the larger."""

    def __init__(self, logs: Array) -> None:
        self.logs = logs
        self.logs_of_rest = np.log(-np.expm1(logs))
        self.log_odds = logs - self.logs_of_rest  # The smaller rate's, when the larger is 1.

    def smaller_at(self, larger: Array) -> tuple[Array, Array]:
        """With the log of its derivative."""
        log_divisors = np.logaddexp(-larger, self.logs_of_rest)
        return self.logs - log_divisors, -larger - log_divisors

    def larger_at(self, smaller: Array) -> Array:
        """It is infinite where the larger rate would pass 1."""
        return smaller - self.logs - np.log(-np.expm1(np.minimum(smaller - self.log_odds, 0)))

    def bend(self, smaller: Betas) -> Array:
        """Where the larger rate is so near 1 that the smaller has almost stopped moving. A share of 1 has none."""
        bends = self.larger_at(self.log_odds - betas.scales(smaller.a, smaller.b))
        return np.where(self.logs < 0, bends, np.inf)
