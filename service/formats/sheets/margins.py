"""Rows and columns of totals, which are checked and left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import cached_property

from service.base.limits import budget
from service.base.problems import Problem, quoted
from service.formats.sheets.cells import MAYBE_TOTAL, is_number, is_total
from service.formats.sheets.sheet import Sheet
from service.probability.values.notation import read_cell

_SUMS = Context(40, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
KEEP_OR_DROP = "If it is a value like any other, set totals=keep. To leave it out, set totals=drop."
# One count may well be the sum of the others by chance: if they are few or small, as in 1, 2 and 3, or if it comes
# first, as in 50, 25, 15 and 10.
TELLING_PARTS, TELLING_SUM = 3, 20
Scope = dict[int, str]  # The labels that a total's parts share, by column.


class Sum:
    """Of cells that are spelled as in JSON. One that is not a number adds nothing."""

    def __init__(self, cells: Iterable[str] = ()) -> None:
        self.total, self.count, self.unit = Decimal(0), 0, Decimal(1)
        for cell in cells:
            self.add(cell)

    def add(self, cell: str) -> None:
        try:
            number, divisor = read_cell(str(cell).removeprefix("-"))
        except Problem:
            return
        self.total = _SUMS.add(self.total, _SUMS.divide(number, -divisor if cell[0] == "-" else divisor))
        self.count += 1
        self.unit = min(self.unit, Decimal((0, (1,), min(int(number.as_tuple().exponent), 0))))

    def is_whole(self) -> bool:
        return self.equals("1", are_counts=False) or self.equals("100", are_counts=False)

    def equals(self, cell: str, are_counts: bool) -> bool:
        """As nearly as rounding explains. Whole counts are not rounded."""
        stated = Sum([cell])
        with localcontext(_SUMS):
            unit = min(self.unit, stated.unit)
            rounding = 0 if are_counts and unit == 1 else (self.count * self.unit + stated.unit) / 2
            allowed = max(min(rounding, abs(stated.total) / 100), abs(stated.total) / 10**12)
            return stated.count == 1 and abs(self.total - stated.total) <= allowed


class Margins:
    """The totals of a block of `numbers`, whose rows have `labels`. Both are by column."""

    def __init__(
        self, sheet: Sheet, positions: Sequence[int], labels: Mapping[int, Sequence[str]], used: Sequence[int]
    ) -> None:
        self.sheet, self.positions, self.labels, self.used = sheet, positions, labels, set(used)
        self.rows: dict[int, tuple[str, bool]] = {}  # Each one's label, and whether that surely means a total.
        self.doubts: list[str] = []  # About what is the sum of the others, perhaps by chance.
        self._meanings: dict[int, dict[str, tuple[str, bool]]] = {}
        if sheet.options.totals != "keep":
            for column, cells in labels.items():
                self._meanings[column] = meanings = _meanings(cells)
                for row, cell in enumerate(cells if meanings else ()):
                    if cell in meanings and (meanings[cell][1] or row not in self.rows):
                        self.rows[row] = (cell, meanings[cell][1])

    def total_rows(self, numbers: Mapping[int, Sequence[str]]) -> set[int]:
        scopes = {row: self._scope(row) for row in self.rows}
        sums = {columns: self._sums(columns, numbers) for columns in {tuple(scope) for scope in scopes.values()}}
        found = set()
        for row, scope in scopes.items():
            parts = sums[tuple(scope)].get(tuple(scope.values()), {})
            pairs = [(parts.get(column, Sum()), cells[row], row, column) for column, cells in numbers.items()]
            if self._is_total(*self.rows[row], pairs):
                found.add(row)
        for row in dict.fromkeys([len(self.positions) - 1, 0]):
            if not found and (label := self._own_label(row)):
                lines = ((cells, row, row, column) for column, cells in numbers.items())
                if self._is_unlabelled_total(label, lines):
                    self.rows[row], found = (label, False), {row}
        if found:
            first = self.sheet.raw.line(self.positions[min(found)])
            more = f", and {len(found) - 1:,} more" if len(found) > 1 else ""
            self.sheet.notes.append(f"The row {quoted(self.rows[min(found)][0])} on line {first} was dropped{more}.")
        return found

    def total_columns(self, numbers: Mapping[int, Sequence[str]]) -> set[int]:
        names = self.sheet.names
        meanings = {} if self.sheet.options.totals == "keep" else _meanings([names[column] for column in numbers])
        parts = [cells for column, cells in numbers.items() if names[column] not in meanings]
        sums = [Sum(cells[row] for cells in parts) for row in range(len(self.positions) if meanings else 0)]
        found = set()
        for column, cells in numbers.items():
            if meaning := meanings.get(names[column]):
                pairs = [(sums[row], cell, row, column) for row, cell in enumerate(cells)]
                if self._is_total(names[column], meaning[1], pairs):
                    found.add(column)
        for place, column in {len(numbers) - 1: max(numbers), 0: min(numbers)}.items() if numbers else ():
            if not found and _could_be_total(names[column]):
                rows = enumerate(zip(*(numbers[each] for each in sorted(numbers)), strict=True))
                if self._is_unlabelled_total(names[column], ((cells, place, row, column) for row, cells in rows)):
                    found.add(column)
        self.sheet.notes += [f"The column {quoted(names[column])} was dropped." for column in sorted(found)]
        return found

    def _own_label(self, row: int) -> str | None:
        labels = (cells for column, cells in self.labels.items() if column in self.used)
        return next(
            (cells[row] for cells in labels if _could_be_total(cells[row]) and cells.count(cells[row]) == 1), None
        )

    def _is_unlabelled_total(self, label: str, lines: Iterable[tuple[Sequence[str], int, int, int]]) -> bool:
        """By arithmetic, in any language. Each line is some cells, which of them may be the sum, and where that is."""
        options, pairs = self.sheet.options, []
        for cells, place, row, column in lines if options.totals != "keep" else ():
            parts, most = Sum(), 2 * Sum([cells[place]]).total
            for other, cell in enumerate(cells):
                parts.add(cell if other != place else "")
                if parts.total > most:  # So most tables are done with after a few cells.
                    return False
            budget().spend(5000 * len(cells), 0, "Checking the totals", "Set totals=keep.")
            if not parts.equals(cells[place] or "0", options.normalize):
                return False
            if parts.total:
                pairs.append((parts, cells[place], row, column))
        is_half = Sum(2 * [pair[1] for pair in pairs]).equals("1", are_counts=True)  # As in 0.25, 0.25 and 0.5.
        if is_half or not any(parts.count > 1 for parts, *_ in pairs):
            return False
        first = pairs[0][0]
        is_telling = len(pairs) > 1 or (place > 0 and first.count >= TELLING_PARTS and first.total >= TELLING_SUM)
        if options.totals == "drop" or (options.normalize and is_telling):
            return self._is_total(label, False, pairs)
        self.doubts.append(f"{quoted(label)} is the sum of the others. {KEEP_OR_DROP}")
        return False

    @cached_property
    def _values(self) -> dict[int, set[str]]:
        others = [row for row in range(len(self.positions)) if row not in self.rows]
        return {column: {self.labels[column][row] for row in others} for column in self.used}

    def _scope(self, row: int) -> Scope:
        """A number in a row of totals is a label only if it is a variable's value. Otherwise it is another sum."""
        scope = {}
        for column, cells in self.labels.items():
            label, _ = self._meanings[column].get(cells[row], (cells[row], False))
            is_name = not is_number(label) and (column in self.used or column != self.sheet.index)
            if label and (is_name or label in self._values.get(column, ())):
                scope[column] = label
        return scope

    def _sums(
        self, columns: tuple[int, ...], numbers: Mapping[int, Sequence[str]]
    ) -> dict[tuple[str, ...], dict[int, Sum]]:
        budget().spend(5000 * len(self.positions) * (len(numbers) + len(columns)), 0, "Checking the totals")
        sums: dict[tuple[str, ...], dict[int, Sum]] = defaultdict(lambda: defaultdict(Sum))
        for row in range(len(self.positions)):
            if row not in self.rows:
                group = sums[tuple(self.labels[column][row] for column in columns)]
                for column, cells in numbers.items():
                    group[column].add(cells[row])
        return sums

    def _is_total(self, label: str, is_sure: bool, pairs: Sequence[tuple[Sum, str, int, int]]) -> bool:
        """`pairs` are the sum of the others and the cell that should equal it, with its row and column."""
        options = self.sheet.options
        pairs = [pair for pair in pairs if pair[1]]
        wrong = next((pair for pair in pairs if not pair[0].equals(pair[1], options.normalize)), None)
        if not is_sure and (wrong or not any(parts.count > 1 for parts, *_ in pairs)):
            return False
        if options.totals == "drop" or (is_sure and not wrong):
            return True
        parts, cell, row, column = wrong or pairs[0]
        said = (
            f"is {quoted(cell)}, but the others add up to {parts.total:.15g}" if wrong else "is the sum of the others"
        )
        code = "bad-total" if wrong else "bad-file"
        raise self.sheet.problem(f"{quoted(label)} {said}. {KEEP_OR_DROP}", self.positions[row], column, code)


def _could_be_total(label: str) -> bool:
    return type(label) is str and not is_number(label)


def _meanings(cells: Sequence[str]) -> dict[str, tuple[str, bool]]:
    """For each label that may mean a total: the group that it is of, if any, and whether it surely does."""
    distinct, meanings = set(cells), {}
    for cell in distinct:
        if is_total(cell):
            meanings[cell] = ("", True)
        elif is_total(cell, MAYBE_TOTAL):
            group = cell[: -len(" total")] if cell.lower().endswith(" total") else cell.partition(" ")[2]
            is_of_group = group and group in distinct and "total" in cell.lower()
            meanings[cell] = (group, True) if is_of_group else ("", False)
    return meanings
