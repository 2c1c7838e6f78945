"""What is known of the arms, whether they are rates or means."""

from dataclasses import dataclass
from typing import NamedTuple

from service.probability.values.arrays import Array

FEWER_ARMS = "Compare fewer arms."


class Contest(NamedTuple):
    """How the arms are to be judged."""

    baseline: int  # Its position.
    highest_wins: bool
    tail: float  # The probability on each side of an interval.

    @property
    def lift_levels(self) -> list[float]:
        return [0.5, self.tail, 1 - self.tail]


@dataclass(frozen=True, kw_only=True)
class Standings:
    """Each array has a row for each arm. The baseline's row of the last two means nothing."""

    means: Array
    intervals: Array
    chances_of_best: Array
    losses: Array
    chances_of_better: Array
    lifts: Array | None  # The quantiles at `lift_levels`. None if the baseline's sign is in doubt.
