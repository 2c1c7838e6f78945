"""Adding up a sheet's cells, and telling whether a stated sum is right but for rounding."""

from collections.abc import Iterable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

from service.base.problems import Problem
from service.probability.values.notation import read_cell

OPERATIONS_PER_ADDEND = 5000  # It is an estimate for the budget, in nanoseconds.
_SUMS = Context(prec=40, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
_ROUNDING_AT_MOST = Decimal("0.01")  # Rounding explains no more than this share of a sum.
_FLOAT_NOISE = Decimal("1e-12")  # A program that added in doubles may be off by this share.


class Sum:
    """The sum of cells that are spelled as in JSON. A cell that is not a number adds nothing."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.total = Decimal(0)
        self.count = 0
        self.unit = Decimal(1)  # The finest decimal place of any addend, such as 0.01.
        for cell in cells:
            self.add(cell)

    def add(self, cell: str, times: int = 1) -> None:
        try:
            number, divisor = read_cell(str(cell).removeprefix("-"))
        except Problem:
            return
        if cell[0] == "-":
            divisor = -divisor
        self.total = _SUMS.fma(_SUMS.divide(number, divisor), times, self.total)
        self.count += times
        last_place = min(int(number.as_tuple().exponent), 0)
        self.unit = min(self.unit, Decimal((0, (1,), last_place)))

    def is_whole(self) -> bool:
        """Whether the cells could be a distribution, in probabilities or in percentages."""
        return self.equals("1", are_counts=False) or self.equals("100", are_counts=False)

    def equals(self, cell: str, are_counts: bool) -> bool:
        """Whether the cell is this sum. Each number may be off by half a unit, unless all are whole counts."""
        stated = Sum([cell])
        if stated.count != 1:
            return False
        with localcontext(_SUMS):
            rounding = (self.count * self.unit + stated.unit) / 2
            if are_counts and self.unit == stated.unit == 1:
                rounding = Decimal(0)
            size = abs(stated.total)
            allowed = max(min(rounding, size * _ROUNDING_AT_MOST), size * _FLOAT_NOISE)
            return abs(self.total - stated.total) <= allowed
