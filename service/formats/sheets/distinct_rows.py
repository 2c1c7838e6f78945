"""Rows of some columns as small integers, and counting the distinct ones in memory that follows their number."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, islice
from operator import itemgetter

import numpy as np

from service.base.limits import budget
from service.formats.sheets.plain import Block
from service.formats.sheets.raw import Row
from service.probability.values.arrays import Array, in_order_of_appearance, row_keys

# New rows are merged once they outnumber the distinct ones by this many, which keeps the total cost linear.
LEAST_BLOCK = 4096
IN_PARTS = "Send the file in parts."
# These are estimates for the budget, in nanoseconds and in bytes.
OPERATIONS_PER_CELL, BYTES_PER_CELL, BYTES_PER_ROW = 80, 12, 60
OPERATIONS_PER_PLAIN_CELL = 20
BYTES_PER_TEXT = 150  # For each distinct cell of a column.


class CodedRows:
    """A cell is held as its position among its column's distinct cells, which are in order of appearance."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._cell_of = list(map(itemgetter, columns))
        self._positions: list[dict[str, int]] = [defaultdict(count().__next__) for _ in columns]
        self._cells = [array("i") for _ in columns]
        self.height = 0

    def add(self, rows: Sequence[Row]) -> None:
        self._make_room(len(rows), OPERATIONS_PER_CELL)
        for cell_of, positions, cells in zip(self._cell_of, self._positions, self._cells, strict=True):
            cells.fromlist(list(map(positions.__getitem__, map(cell_of, rows))))

    def add_block(self, block: Block) -> None:
        self._make_room(len(block.cells[0]), OPERATIONS_PER_PLAIN_CELL)
        for texts, added, positions, cells in zip(*block, self._positions, self._cells, strict=True):
            recoded = np.fromiter(map(positions.__getitem__, texts), np.intc)
            cells.frombytes(recoded.take(added).tobytes())

    def _make_room(self, rows: int, operations_per_cell: int) -> None:
        held, width = len(self._cells[0]) + rows, len(self._cells)
        memory = held * (BYTES_PER_ROW + BYTES_PER_CELL * width) + BYTES_PER_TEXT * sum(map(len, self._positions))
        budget().spend(operations_per_cell * rows * width, memory, "Reading the rows", IN_PARTS)
        self.height += rows

    def cells(self) -> list[Array]:
        return [np.frombuffer(cells, np.intc) for cells in self._cells]

    def texts(self) -> list[list[str]]:
        """Each column's distinct cells, without any that only a dropped row had."""
        pairs = zip(self._positions, self.cells(), strict=True)
        return [list(islice(positions, int(cells.max(initial=-1)) + 1)) for positions, cells in pairs]


class DistinctRows(CodedRows):
    """It holds the distinct rows in order of appearance, and then those that wait to be merged with them."""

    def __init__(self, columns: Sequence[int]) -> None:
        super().__init__(columns)
        self.counts = np.zeros(0, np.int64)  # How often each occurs.
        self.firsts = np.zeros(0, np.int64)  # Where each first does, among all the rows.

    def _make_room(self, rows: int, operations_per_cell: int) -> None:
        if len(self._cells[0]) >= 2 * len(self.counts) + LEAST_BLOCK:
            self.merge()
        super()._make_room(rows, operations_per_cell)

    def drop_last(self) -> None:
        self.height -= 1
        for cells in self._cells:
            cells.pop()

    def merge(self) -> None:
        """It must follow the last rows that are added."""
        columns, sizes = self.cells(), list(map(len, self._positions))
        held, waiting = len(self._cells[0]), len(self._cells[0]) - len(self.counts)
        holders, ranks = in_order_of_appearance(row_keys(columns, sizes, held))
        budget().allow_entries(len(holders), "The count of distinct rows", "Choose fewer columns with variables=.")
        self.counts = np.bincount(ranks, np.append(self.counts, np.ones(waiting))).astype(np.int64)
        self.firsts = np.append(self.firsts, np.arange(self.height - waiting, self.height))[holders]
        self._cells = [array("i", cells.take(holders).tobytes()) for cells in columns]
