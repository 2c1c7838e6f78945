"""Counting the distinct rows of some columns, in memory that follows their number and not the file's length."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice
from operator import itemgetter

import numpy as np

from service.base.limits import budget
from service.formats.sheets.raw import Row
from service.probability.values.arrays import Array, in_order_of_appearance, row_keys

LEAST_BLOCK = 4096  # Rows that wait to be merged with the distinct ones. As many as those may, so merging is linear.
# These are estimates for the budget, in nanoseconds and in bytes.
OPERATIONS_PER_CELL, BYTES_PER_CELL, BYTES_PER_ROW = 80, 12, 60
BYTES_PER_TEXT = 150  # For each distinct cell of a column.


class DistinctRows:
    """They are in order of appearance. A cell is held as its position among its column's distinct cells."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._cell_of = list(map(itemgetter, columns))
        self._positions: list[dict[str, int]] = [defaultdict(count().__next__) for _ in columns]
        self._cells = [array("i") for _ in columns]  # Of the distinct rows, and then of those that wait.
        self.counts = np.zeros(0, np.int64)  # How often each occurs.
        self.firsts = np.zeros(0, np.int64)  # Where each first does, among all the rows.
        self.height = 0

    def add(self, rows: Sequence[Row]) -> None:
        if len(self._cells[0]) >= 2 * len(self.counts) + LEAST_BLOCK:
            self.merge()
        for cell_of, positions, cells in zip(self._cell_of, self._positions, self._cells, strict=True):
            cells.fromlist(list(map(positions.__getitem__, map(cell_of, rows))))
        self.height += len(rows)

    def drop_last(self) -> None:
        self.height -= 1
        for cells in self._cells:
            cells.pop()

    def merge(self) -> None:
        """It must follow the last rows that are added."""
        account, sizes = budget(), list(map(len, self._positions))
        held, waiting = len(self._cells[0]), len(self._cells[0]) - len(self.counts)
        memory = held * (BYTES_PER_ROW + BYTES_PER_CELL * len(sizes)) + BYTES_PER_TEXT * sum(sizes)
        account.spend(OPERATIONS_PER_CELL * waiting * len(sizes), memory, "Reading the rows", "Send the file in parts.")
        columns = self.cells()
        holders, ranks = in_order_of_appearance(row_keys(columns, sizes, held))
        account.allow_entries(len(holders), "The count of distinct rows", "Choose fewer columns with variables=.")
        self.counts = np.bincount(ranks, np.append(self.counts, np.ones(waiting))).astype(np.int64)
        self.firsts = np.append(self.firsts, np.arange(self.height - waiting, self.height))[holders]
        self._cells = [array("i", cells[holders].tobytes()) for cells in columns]

    def cells(self) -> list[Array]:
        return [np.frombuffer(cells, np.intc) for cells in self._cells]

    def texts(self) -> list[list[str]]:
        """Each column's distinct cells, without any that only a dropped row had."""
        pairs = zip(self._positions, self.cells(), strict=True)
        return [list(islice(positions, int(cells.max()) + 1)) for positions, cells in pairs]
