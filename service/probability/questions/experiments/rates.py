"""Comparing rates, each of which has a Beta distribution."""

import numpy as np

from service.base.limits import budget
from service.probability.questions.experiments import ratios
from service.probability.questions.experiments.betas import LADDER, Betas
from service.probability.questions.experiments.quadrature import Panels
from service.probability.questions.experiments.standings import FEWER_ARMS, Contest, Standings
from service.probability.rounding.logs import special
from service.probability.values.arrays import Array

ARM_BYTES = 120_000  # What the panels of its lift will claim. Claiming it first makes a refusal quick.
PLACES = 12  # Of a probability. Further digits would be the error of the quadrature.
PARTS_OF_A_PANEL = 2  # The best of many rates is narrower than any of them, so their panels are divided.
MOST_CUTS_OF_A_PANEL = 2 * (PARTS_OF_A_PANEL + 1)  # Rounding down to a power of 2 may nearly double the parts.


def standings(a: Array, b: Array, contest: Contest) -> Standings:
    budget().spend(0, ARM_BYTES * len(a), "The comparison", FEWER_ARMS)
    rates = Betas.of(a, b)
    merits = rates if contest.highest_wins else rates.mirrored()
    gaps = _gaps(rates.means, contest.highest_wins)
    chances_of_best, least_loss = _race(merits, leader=int(gaps.argmin()))
    baselines = merits.rows(np.full(len(a), contest.baseline))
    chances_of_better, _ = ratios.chances_below(baselines, merits, np.zeros(len(a)))
    return Standings(
        means=rates.means,
        intervals=rates.intervals(contest.tail),
        chances_of_best=chances_of_best.clip(0, 1).round(PLACES),
        losses=least_loss + gaps,
        chances_of_better=chances_of_better.clip(0, 1).round(PLACES),
        lifts=_lifts(rates, contest),
    )


def _gaps(means: Array, highest_wins: bool) -> Array:
    return means.max() - means if highest_wins else means - means.min()


def _race(rates: Betas, leader: int) -> tuple[Array, float]:
    """Each rate's chance of being the highest, and the mean gap from the leader up to the highest."""
    chances = np.zeros(len(rates.a))
    may_win = rates.cuts[:, -1] > rates.cuts[:, 0].max()
    may_win[leader] = True
    if may_win.sum() == 1:
        return may_win.astype(float), 0.0
    contenders = rates.rows(may_win)
    panels = Panels(_shared_cuts(contenders.cuts), len(contenders.a))
    densities = contenders.densities(panels.nodes)
    densities /= panels.integral(densities)[:, np.newaxis]
    cdfs = panels.running_integral(densities)
    others_below = _products_of_others(cdfs)
    chances[may_win] = panels.integral(densities * others_below)
    # The mean gap is the integral, over x, of the chance that the leader is below x and another rate is above it.
    row = int(may_win[:leader].sum())
    stretches = special().expit(panels.nodes) * special().expit(-panels.nodes)
    loss = panels.integral(cdfs[row] * (1 - others_below[row]) * stretches).item()
    return chances / chances.sum(), max(loss, 0.0)


def _shared_cuts(cuts: Array) -> Array:
    """One row of cuts for all. They are multiples of powers of 2, so that rates which are alike share them."""
    of_logistic = LADDER.clip(cuts.min(), cuts.max())  # A loss is in rates, so it integrates that function too.
    widths = np.diff(cuts)
    is_panel = widths > 0
    units = 2 ** np.floor(np.log2(widths[is_panel] / PARTS_OF_A_PANEL))[:, np.newaxis]
    firsts = np.floor(cuts[:, :-1][is_panel, np.newaxis] / units)
    multiples = (firsts + np.arange(MOST_CUTS_OF_A_PANEL)) * units
    return np.union1d(multiples, of_logistic)[np.newaxis]


def _products_of_others(rows: Array) -> Array:
    """For each row, the product of all the others."""
    products = np.ones(rows.shape)
    products[1:] = rows[:-1].cumprod(axis=0)
    products[:-1] *= rows[:0:-1].cumprod(axis=0)[::-1]
    return products


def _lifts(rates: Betas, contest: Contest) -> Array:
    levels = contest.lift_levels
    lifts = np.zeros((len(rates.a), len(levels)))
    others = np.delete(np.arange(len(lifts)), contest.baseline)
    tops = others.repeat(len(levels))
    logs = ratios.log_ratio_quantiles(rates, tops, np.full(len(tops), contest.baseline), np.tile(levels, len(others)))
    with np.errstate(over="ignore"):
        lifts[others] = np.expm1(logs).reshape(-1, len(levels))
    return lifts
