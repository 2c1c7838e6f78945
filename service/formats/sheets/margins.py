"""Margins: the rows and columns of a sheet that sum the others. They are checked, and left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from service.base.limits import budget
from service.base.problems import quoted
from service.formats.sheets.cells import MAYBE_TOTAL, is_numeral, is_total
from service.formats.sheets.sheet import Sheet
from service.formats.sheets.sums import OPERATIONS_PER_ADDEND, Sum

KEEP_OR_DROP = "If it is a value like any other, set totals=keep. To leave it out, set totals=drop."
# One count may well be the sum of the others by chance: if they are few or small, as in 1, 2 and 3, or if it comes
# first, as in 50, 25, 15 and 10.
TELLING_ADDENDS, TELLING_SUM = 3, 20
Columns = Mapping[int, Sequence[str]]  # The cells of each column, by its position.
Scope = dict[int, str]  # The labels that a margin shares with the rows that it sums, by column.


class _Meaning(NamedTuple):
    """What a label says: "Total" is surely a margin, "All" may be one, and "North total" is that of a group."""

    group: str
    is_sure: bool


class _Candidate(NamedTuple):
    """A row whose label may mark a margin."""

    label: str
    is_sure: bool


class _Claim(NamedTuple):
    """A cell that equals the sum of its addends if it is in a margin."""

    addends: Sum
    cell: str
    row: int
    column: int


class _Line(NamedTuple):
    """A row or column of numbers. The one at `place` may sum the others, and lies at `row` and `column`."""

    cells: Sequence[str]
    place: int
    row: int
    column: int


class Margins:
    """Finds the margins of a block of numbers, whose rows have `labels`. The `used` columns hold variables."""

    def __init__(self, sheet: Sheet, positions: Sequence[int], labels: Columns, used: Sequence[int]) -> None:
        self.sheet, self.positions, self.labels, self.used = sheet, positions, labels, set(used)
        self.candidates: dict[int, _Candidate] = {}  # By row.
        self.doubts: list[str] = []  # Each names something that is the sum of the others, perhaps by chance.
        self._meanings: dict[int, dict[str, _Meaning]] = {}
        if sheet.options.totals != "keep":
            for column, cells in labels.items():
                self._add_candidates(column, cells)

    def _add_candidates(self, column: int, cells: Sequence[str]) -> None:
        self._meanings[column] = meanings = _meanings(cells)
        if not meanings:
            return
        for row, cell in enumerate(cells):
            if cell in meanings and (meanings[cell].is_sure or row not in self.candidates):
                self.candidates[row] = _Candidate(cell, meanings[cell].is_sure)

    def find_rows(self, numbers: Columns) -> set[int]:
        """The rows that are margins. The sheet gets a note of them."""
        found = self._labelled_rows(numbers) or self._unlabelled_row(numbers)
        if found:
            first = min(found)
            label, line = quoted(self.candidates[first].label), self.sheet.raw.line(self.positions[first])
            more = f", and {len(found) - 1:,} more" if len(found) > 1 else ""
            self.sheet.notes.append(f"The row {label} on line {line} was dropped{more}.")
        return found

    def _labelled_rows(self, numbers: Columns) -> set[int]:
        scopes = {row: self._scope(row) for row in self.candidates}
        groupings = {tuple(scope) for scope in scopes.values()}
        sums = {columns: self._sums(columns, numbers) for columns in groupings}
        found = set()
        for row, scope in scopes.items():
            addends = sums[tuple(scope)].get(tuple(scope.values()), {})
            claims = [_Claim(addends.get(column, Sum()), cells[row], row, column) for column, cells in numbers.items()]
            label, is_sure = self.candidates[row]
            if self._is_margin(label, is_sure, claims):
                found.add(row)
        return found

    def _unlabelled_row(self, numbers: Columns) -> set[int]:
        """The last row or the first, if its numbers show it to be a margin."""
        for row in dict.fromkeys([len(self.positions) - 1, 0]):
            if label := self._own_label(row):
                lines = (_Line(cells, row, row, column) for column, cells in numbers.items())
                if self._is_unlabelled_margin(label, lines):
                    self.candidates[row] = _Candidate(label, is_sure=False)
                    return {row}
        return set()

    def find_columns(self, numbers: Columns) -> set[int]:
        """The columns that are margins. The sheet gets a note of each."""
        found = self._labelled_columns(numbers) or self._unlabelled_column(numbers)
        self.sheet.notes += [f"The column {quoted(self.sheet.names[column])} was dropped." for column in sorted(found)]
        return found

    def _labelled_columns(self, numbers: Columns) -> set[int]:
        names = self.sheet.names
        meanings = _meanings([names[column] for column in numbers])
        if not meanings or self.sheet.options.totals == "keep":
            return set()
        others = [cells for column, cells in numbers.items() if names[column] not in meanings]
        sums = [Sum(cells[row] for cells in others) for row in range(len(self.positions))]
        found = set()
        for column, cells in numbers.items():
            if meaning := meanings.get(names[column]):
                claims = [_Claim(sums[row], cell, row, column) for row, cell in enumerate(cells)]
                if self._is_margin(names[column], meaning.is_sure, claims):
                    found.add(column)
        return found

    def _unlabelled_column(self, numbers: Columns) -> set[int]:
        """The last column or the first, if its numbers show it to be a margin."""
        columns = sorted(numbers)
        if not columns:
            return set()
        for place in dict.fromkeys([len(columns) - 1, 0]):
            column = columns[place]
            name = self.sheet.names[column]
            if _could_label_margin(name):
                rows = zip(*(numbers[each] for each in columns), strict=True)
                lines = (_Line(cells, place, row, column) for row, cells in enumerate(rows))
                if self._is_unlabelled_margin(name, lines):
                    return {column}
        return set()

    def _own_label(self, row: int) -> str | None:
        """A label that no other row has."""
        for column, cells in self.labels.items():
            if column in self.used and _could_label_margin(cells[row]) and cells.count(cells[row]) == 1:
                return cells[row]
        return None

    def _is_unlabelled_margin(self, label: str, lines: Iterable[_Line]) -> bool:
        """Decides by arithmetic alone, so the label may be in any language."""
        options = self.sheet.options
        if options.totals == "keep":
            return False
        claims = []
        for cells, place, row, column in lines:
            addends = _sum_of_others(cells, place)
            if addends is None:
                return False
            budget().spend(OPERATIONS_PER_ADDEND * len(cells), 0, "Checking the totals", "Set totals=keep.")
            if not addends.equals(cells[place] or "0", options.has_weights):
                return False
            if addends.total:
                claims.append(_Claim(addends, cells[place], row, column))
        # In a distribution such as 0.25, 0.25 and 0.5, the half is always the sum of the others.
        is_half = Sum(2 * [claim.cell for claim in claims]).equals("1", are_counts=True)
        if is_half or not _has_several_addends(claims):
            return False
        first = claims[0].addends
        is_telling = len(claims) > 1 or (place > 0 and first.count >= TELLING_ADDENDS and first.total >= TELLING_SUM)
        if options.totals == "drop" or (options.has_weights and is_telling):
            return self._is_margin(label, False, claims)
        self.doubts.append(f"{quoted(label)} is the sum of the others. {KEEP_OR_DROP}")
        return False

    @cached_property
    def _values(self) -> dict[int, set[str]]:
        """The values that each variable has in the ordinary rows."""
        others = [row for row in range(len(self.positions)) if row not in self.candidates]
        return {column: {self.labels[column][row] for row in others} for column in self.used}

    def _scope(self, row: int) -> Scope:
        """A number in a margin is a label only if it is a variable's value. Otherwise it is another sum."""
        scope = {}
        for column, cells in self.labels.items():
            label = cells[row]
            if meaning := self._meanings[column].get(label):
                label = meaning.group
            is_name = not is_numeral(label) and (column in self.used or column != self.sheet.index)
            if label and (is_name or label in self._values.get(column, ())):
                scope[column] = label
        return scope

    def _sums(self, columns: tuple[int, ...], numbers: Columns) -> dict[tuple[str, ...], dict[int, Sum]]:
        """Groups the ordinary rows by their labels in `columns`, and sums each column of numbers in each group."""
        cell_count = len(self.positions) * (len(numbers) + len(columns))
        budget().spend(OPERATIONS_PER_ADDEND * cell_count, 0, "Checking the totals")
        sums: dict[tuple[str, ...], dict[int, Sum]] = defaultdict(lambda: defaultdict(Sum))
        for row in range(len(self.positions)):
            if row not in self.candidates:
                group = sums[tuple(self.labels[column][row] for column in columns)]
                for column, cells in numbers.items():
                    group[column].add(cells[row])
        return sums

    def _is_margin(self, label: str, is_sure: bool, claims: Sequence[_Claim]) -> bool:
        """Refuses where the label and the numbers disagree, unless the request has said to drop margins."""
        options = self.sheet.options
        claims = [claim for claim in claims if claim.cell]
        wrong = next((claim for claim in claims if not claim.addends.equals(claim.cell, options.has_weights)), None)
        if not is_sure and (wrong or not _has_several_addends(claims)):
            return False
        if options.totals == "drop" or (is_sure and not wrong):
            return True
        if wrong:
            claim, code = wrong, "bad-total"
            fact = f"is {quoted(wrong.cell)}, but the others add up to {wrong.addends.total:.15g}"
        else:
            claim, code = claims[0], "bad-file"
            fact = "is the sum of the others"
        detail = f"{quoted(label)} {fact}. {KEEP_OR_DROP}"
        raise self.sheet.problem(detail, self.positions[claim.row], claim.column, code)


def _sum_of_others(cells: Sequence[str], place: int) -> Sum | None:
    """It is None as soon as the others pass twice the cell at `place`. In most tables that takes only a few cells."""
    others, most = Sum(), 2 * Sum([cells[place]]).total
    for position, cell in enumerate(cells):
        if position != place:
            others.add(cell)
        if others.total > most:
            return None
    return others


def _has_several_addends(claims: Iterable[_Claim]) -> bool:
    return any(claim.addends.count > 1 for claim in claims)


def _could_label_margin(label: str) -> bool:
    return type(label) is str and not is_numeral(label)


def _meanings(cells: Sequence[str]) -> dict[str, _Meaning]:
    """The meaning of each label that may mark a margin."""
    distinct, meanings = set(cells), {}
    for cell in distinct:
        if is_total(cell):
            meanings[cell] = _Meaning("", is_sure=True)
        elif is_total(cell, MAYBE_TOTAL):
            group = _group_named_in(cell)
            if group and group in distinct and "total" in cell.lower():
                meanings[cell] = _Meaning(group, is_sure=True)
            else:
                meanings[cell] = _Meaning("", is_sure=False)
    return meanings


def _group_named_in(label: str) -> str:
    """It is "North" for both "North total" and "Total North"."""
    if label.lower().endswith(" total"):
        return label[: -len(" total")]
    return label.partition(" ")[2]
