"""The verdict on an experiment."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from service.base.problems import MOST_NOTES, invalid, within
from service.probability.networks.events import Event
from service.probability.questions.answers import Arm, ComparisonAnswer, Lift
from service.probability.questions.experiments import means, rates
from service.probability.questions.experiments.arms import Arms
from service.probability.questions.experiments.betas import GREATEST_SHAPE
from service.probability.questions.experiments.standings import Contest, Standings
from service.probability.questions.gammas import notes_on_tails
from service.probability.tables.tally import Tally
from service.probability.values.arrays import Array, ranked
from service.probability.values.numbers import Rational
from service.probability.values.scalars import write_counts

Prior = tuple[float, float]  # What is added to the cases with the event, and to the others.

LEAST_SHAPE_TIMES_TAIL = 1e-11  # Below this, a cdf is too flat at the end of an interval to place it.
FEWEST_VARIED_CASES = 10
LARGEST_VALUE = 1e150  # Its square is still a double.
LEAST_RELATIVE_ERROR = 1e-13  # Draws that differ by less than this are mostly rounding.


def contest_of(arms: Arms, baseline: Any, best: str, level: Fraction) -> Contest:
    with within("baseline"):
        position = 0 if baseline is None else arms.position_of(baseline)
    return Contest(position, best == "highest", float((1 - level) / 2))


def compare_rates(arms: Arms, tally: Tally, event: Event, prior: Prior, contest: Contest) -> ComparisonAnswer:
    counts = arms.outcome_counts(event, tally)
    shapes = beta_shapes(arms, counts.floats(), prior)
    if shapes.min() * contest.tail < LEAST_SHAPE_TIMES_TAIL:
        raise invalid("So small a prior leaves the ends of so wide an interval unknown. Lower the level.", "interval")
    cases = counts[0::2] + counts[1::2]
    assert isinstance(cases, Rational)
    answer = _verdict(arms, cases, rates.standings(shapes[:, 0], shapes[:, 1], contest), contest)
    if len(empty := np.flatnonzero(cases.signs() == 0)):
        answer["notes"] = [
            f"{arms.title(arm)} has no cases, so its figures are the prior's." for arm in empty[:MOST_NOTES]
        ]
    return answer


def beta_shapes(arms: Arms, counts: Array, prior: Prior) -> Array:
    """A row for each arm."""
    shapes = counts.reshape(-1, 2) + prior
    _allow_cases(arms, shapes.sum(axis=1))
    return shapes


def _allow_cases(arms: Arms, cases: Array) -> None:
    if cases.max() > GREATEST_SHAPE:
        title = arms.title(int(cases.argmax()))
        raise invalid(
            f"{title} has over {GREATEST_SHAPE:.0e} cases, which is too many to compare in doubles.", "source"
        )


def compare_means(arms: Arms, tally: Tally, value: str, contest: Contest) -> ComparisonAnswer:
    cells = arms.counted_cells(tally)
    positions = arms.positions(cells.codes)
    cases = cells.counts.group_sums(positions, len(arms))
    _allow_cases(arms, cases.floats())
    with within("value"):
        values = arms.numbers(value, cells.codes)
        if abs(values).max(initial=0) > LARGEST_VALUE:
            raise invalid(f"It has values beyond {LARGEST_VALUE:.0e}. Use larger units.")
        by_arm = np.split(positions.argsort(), np.bincount(positions, minlength=len(arms)).cumsum()[:-1])
        samples = [_sample(arms.title(arm), values[own], cells.counts[own]) for arm, own in enumerate(by_arm)]
    answer = _verdict(arms, cases, means.standings(samples, contest), contest)
    answer["notes"] = notes_on_tails(contest.tail, means.DRAWS)
    return answer


def _sample(title: str, values: Array, counts: Rational) -> means.Sample:
    """Refuses an arm whose cases say too little about how its values vary."""
    holders, ranks = ranked(values) if len(values) else (np.zeros(0, np.intp),) * 2
    counts = counts.group_sums(ranks, len(holders))
    varied = Fraction(int(counts.numerators.sum() - counts.numerators.max(initial=0)), counts.denominators.item())
    if varied < FEWEST_VARIED_CASES:
        raise invalid(
            f"{title} has {float(varied):g} cases away from its commonest value, and a mean needs "
            f"{FEWEST_VARIED_CASES} to say how sure it is. Wait for more, leave it out with given, or compare an event."
        )
    sample = means.Sample(values[holders], counts.floats())
    if sample.standard_error <= LEAST_RELATIVE_ERROR * abs(sample.mean):
        raise invalid(f"{title} has values that differ too little for doubles. Subtract a constant, or scale them.")
    return sample


def _verdict(arms: Arms, cases: Rational, standings: Standings, contest: Contest) -> ComparisonAnswer:
    columns = zip(
        arms.values,
        write_counts(cases),
        standings.means.tolist(),
        standings.intervals.tolist(),
        standings.chances_of_best.tolist(),
        standings.losses.tolist(),
        strict=True,
    )
    rows = [
        Arm(arm=arm, cases=count, mean=mean, interval=interval, probability_best=chance, expected_loss=loss)
        for arm, count, mean, interval, chance, loss in columns
    ]
    for position, row in enumerate(rows):
        if position != contest.baseline:
            row["probability_better"] = standings.chances_of_better[position].item()
            row["lift"] = None if standings.lifts is None else _lift(standings.lifts[position].tolist())
    return {"arms": rows}


def _lift(quantiles: Sequence[float]) -> Lift:
    median, *interval = [lift if math.isfinite(lift) else None for lift in quantiles]
    return {"median": median, "interval": interval}
