"""Thompson sampling, which is asked for each visitor, and so between any two writes."""

import math
from contextlib import suppress

import numpy as np

from service.base.limits import BEYOND_ANY_LIMIT, budget
from service.base.problems import Problem
from service.probability.networks.events import Event
from service.probability.questions.experiments.arms import Arms
from service.probability.questions.experiments.compare import Prior, beta_shapes
from service.probability.questions.gammas import LOG_GAMMA_OPERATIONS, log_gammas
from service.probability.tables.counted import CountedTable
from service.probability.tables.frame import allow_rows, allow_text
from service.probability.tables.tally import Cell, Count
from service.probability.values.arrays import Array
from service.probability.values.scalars import Value

MOST_LISTED_CELLS = 500  # Looking up more, one by one, takes longer than reading the whole table in arrays.
BYTES_PER_CELL = 200
DRAW_BYTES = 32
ADVICE = "Ask for fewer choices."


class Chooser:
    """It depends on a table's names and values alone, so it serves all the revisions that only add cases."""

    def __init__(self, arms: Arms, event: Event, reused: bool) -> None:
        self.arms, self.event = arms, event
        self.cells: list[Cell] = []  # Of a small table: all those in the segment, with or without cases.
        self.outcomes: list[int] = []
        if reused and math.prod(arms.head.sizes) <= MOST_LISTED_CELLS:
            with suppress(Problem):  # An expression need be defined only where there are cases.
                self._list_cells()

    def _list_cells(self) -> None:
        everywhere = self.arms.head.codes()
        in_segment = self.arms.in_segment(everywhere)
        cells = [column[in_segment] for column in everywhere]
        self.outcomes = self.arms.outcomes(self.event, cells).tolist()
        self.cells = list(zip(*(column.tolist() for column in cells), strict=True))

    def footprint(self) -> int:
        return self.arms.head.footprint() + BYTES_PER_CELL * (len(self.cells) + len(self.arms))

    def choices(self, table: CountedTable, prior: Prior, best: str, size: int, seed: int) -> list[Value | None]:
        """Each is the arm whose rate is best in one draw from all of their distributions."""
        shapes = beta_shapes(self.arms, self._counts(table), prior)
        draws = shapes.size * size
        budget().spend(LOG_GAMMA_OPERATIONS * draws, DRAW_BYTES * draws, "Choosing", ADVICE)
        allow_rows(size, 1, "The choices", ADVICE)
        logs = log_gammas(np.random.default_rng(seed), shapes, size)
        log_odds = logs[:, 0] - logs[:, 1]
        winners = log_odds.argmax(axis=0) if best == "highest" else log_odds.argmin(axis=0)
        allow_text(self.arms.text_bytes(winners), ADVICE)
        return [self.arms.values[winner] for winner in winners.tolist()]

    def _counts(self, table: CountedTable) -> Array:
        if not self.cells:
            return self.arms.outcome_counts(self.event, table.tally).floats()
        totals: list[Count] = [0] * (2 * len(self.arms))
        for outcome, count in zip(self.outcomes, table.counts_of(self.cells), strict=True):
            totals[outcome] += count
        return np.array([min(total, BEYOND_ANY_LIMIT) for total in totals], float)
