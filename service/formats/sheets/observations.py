"""Tables from a sheet with a row for each observation: one table, or those of a network."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem, invalid, listed, quoted
from service.formats.sheets.cells import Text, cleaned
from service.formats.sheets.columns import read_values
from service.formats.sheets.markers import Markers, as_written, codes_like_na
from service.formats.sheets.observed_header import check_header
from service.formats.sheets.observed_margins import check_inner_margins, ends_in_margin
from service.formats.sheets.raw import Row
from service.formats.sheets.sheet import Sheet
from service.probability.networks.sources import Model
from service.probability.tables.frame import check_names
from service.probability.tables.samples import from_codes
from service.probability.tables.table import Table
from service.probability.values.arrays import Array
from service.probability.values.domains import Domain, encode
from service.probability.values.numbers import Rational

MOST_LOST_TO_MARKERS = Fraction(5, 100)  # Of the rows, unless the request shows that the loss is meant.
MOST_MARKERS_NAMED = 8
# These are estimates for the budget, in nanoseconds and in bytes.
OPERATIONS_PER_CODE = 100
BYTES_PER_ROW, BYTES_PER_CELL = 120, 80


def read_observations(sheet: Sheet) -> Table:
    options = sheet.options
    given = sheet.columns(options.given, "given")
    variables = sheet.columns(options.variables, "variables") or sheet.others(given)
    check_names(sheet.titles(given), sheet.titles(variables))
    tally = _Tally(sheet, [*given, *variables])
    tally.refuse_loss_to_markers(tally.columns)
    complete = tally.complete(tally.columns)
    if not options.variables and 2 * tally.counts[complete].sum() < tally.counts.sum():
        raise invalid(f"Most rows would be left out: {tally.emptiest(tally.columns)}. Choose columns with variables=.")
    tally.encode(complete)
    table = tally.table(given, variables)
    return replace(table, notes=(*sheet.notes, *table.notes))


def learn(sheet: Sheet) -> Model:
    """Each variable has every value that it was seen with, so that all the tables agree."""
    parents: dict[int, list[int]] = {}
    for edge in sheet.options.edges:
        parent, child = sheet.columns(edge, "edges")
        parents.setdefault(parent, [])
        if parent not in parents.setdefault(child, []):
            parents[child].append(parent)
        if parent == child:
            raise Problem("incompatible-tables", f"{quoted(sheet.names[child])} cannot be its own parent.", "edges")
    for column in sheet.columns(sheet.options.variables, "variables"):
        parents.setdefault(column, [])
    check_names([], sheet.titles(list(parents)))
    tally = _Tally(sheet, list(parents))
    for column, given in parents.items():
        tally.refuse_loss_to_markers([*given, column])
    tally.encode(np.ones(len(tally.counts), bool))
    first, *others = (tally.table(given, [column]) for column, given in parents.items())
    return Model([replace(first, notes=(*sheet.notes, *first.notes)), *others])


class _Tally:
    """How often each distinct row of some columns occurs. Only the distinct rows are cleaned."""

    def __init__(self, sheet: Sheet, columns: Sequence[int]) -> None:
        self.sheet, self.columns = sheet, columns
        counts = self._count()
        self.counts = np.fromiter(counts.values(), np.int64, len(counts))
        written = zip(*counts, strict=True) if len(columns) > 1 else [list(counts)]
        self.markers = Markers(sheet.options.missing)
        # Each of these is by column. `cells` and the arrays have an entry for each distinct row.
        self.cells: dict[int, list[str]] = {}
        self.filled: dict[int, Array] = {}
        self.has_marker: dict[int, Array] = {}
        self.found: dict[int, set[str]] = {}  # The markers that the column holds.
        self.distinct: dict[int, list[str]] = {}  # Its other cells that are not empty.
        self.domains: dict[int, Domain] = {}
        self.codes: dict[int, Array] = {}
        for column, cells in zip(columns, written, strict=True):
            self._clean(column, cells)
        check_header(sheet, self.distinct, self.markers)
        check_inner_margins(sheet, self.ends, self.distinct)
        for column in columns:
            self._refuse_ambiguous_na(column)
        self._note_markers()

    def _count(self) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        key = itemgetter(*self.columns)
        account, what = budget(), "The count of distinct rows"
        first_rows: list[Row] = []
        for chunk in self.sheet.chunks():
            positions, rows = chunk
            first_rows = first_rows or rows
            known = len(counts)
            counts.update(map(key, rows))
            if len(counts) > known:
                account.allow_entries(len(counts), what, "Choose fewer columns with variables=.")
                account.spend(0, len(counts) * (BYTES_PER_ROW + BYTES_PER_CELL * len(self.columns)), what)
        self.blank = 0
        if self.sheet.is_list:  # With one column, a blank row among the others is an empty cell.
            self.blank = positions[-1] - self.sheet.header - counts.total()
        if ends_in_margin(self.sheet, chunk, counts.total() - 1):
            counts -= Counter([key(rows.pop())])
        self.ends = rows if rows is first_rows else first_rows + rows  # The rows at both ends of the file.
        return counts

    def _clean(self, column: int, written: Sequence[str]) -> None:
        """Sets the column's cells, with each marker read as an empty cell."""
        distinct = list(dict.fromkeys(written))
        clean = list(map(cleaned, distinct))
        found = self.markers.among(clean)
        self.found[column] = set(map(as_written, found))
        self.has_marker[column] = np.zeros(len(written), bool)
        reading = dict(zip(distinct, clean, strict=True))
        if found:
            markers = {cell for cell, text in reading.items() if text in found and type(text) is not Text}
            reading.update(dict.fromkeys(markers, ""))
            self.has_marker[column] = np.fromiter(map(markers.__contains__, written), bool)
        self.distinct[column] = list(filter(None, reading.values()))
        self.cells[column] = list(map(reading.__getitem__, written))
        self.filled[column] = np.fromiter(map(bool, self.cells[column]), bool)

    def _refuse_ambiguous_na(self, column: int) -> None:
        sheet = self.sheet
        if sheet.options.missing is not None or "NA" not in self.found[column]:
            return
        if codes := codes_like_na(self.distinct[column]):
            detail = f"'NA' may mark a gap in {quoted(sheet.names[column])}, or be a code like {quoted(codes[0])}."
            advice = (
                "If it marks a gap, set missing=NA. If it is a value, set an empty missing=, or list other markers."
            )
            raise self._problem(column, "NA", f"{detail} {advice}")

    def _note_markers(self) -> None:
        if names := [self.sheet.names[column] for column in self.columns if self.found[column]]:
            note = f"{self._markers_in(self.columns)} in {listed(names)} was read as an empty cell."
            self.sheet.notes.append(f"{note} To choose what marks a gap, set missing=.")

    def _markers_in(self, columns: Sequence[int]) -> str:
        markers = sorted(set().union(*(self.found[column] for column in columns)))
        return " or ".join(map(quoted, markers[:MOST_MARKERS_NAMED]))

    def refuse_loss_to_markers(self, columns: Sequence[int]) -> None:
        """One column's markers take rows from all the others, which skews them if the gaps are not random."""
        options = self.sheet.options
        if len(columns) == 1 or options.variables or options.missing is not None:
            return
        if not any(self.found[column] for column in columns):
            return
        written = np.logical_and.reduce([self.filled[column] | self.has_marker[column] for column in columns])
        lost = int(self.counts[written & ~self.complete(columns)].sum())
        total = int(self.counts.sum())
        if lost > MOST_LOST_TO_MARKERS * total:
            worst = max(columns, key=lambda column: self.counts[self.has_marker[column]].sum())
            detail = f"Reading {self._markers_in(columns)} as a gap would leave out {lost:,} of {total:,} rows"
            cause = f"most of all for {quoted(self.sheet.names[worst])}"
            advice = "To do that, list the markers in missing=. To keep them as values, set an empty missing=."
            raise invalid(f"{detail}, {cause}. {advice} Or choose columns with variables=.", "missing")

    def complete(self, columns: Sequence[int]) -> Array:
        return np.logical_and.reduce([self.filled[column] for column in columns])

    def emptiest(self, columns: Sequence[int]) -> str:
        empty = {column: int(self.counts[~self.filled[column]].sum()) for column in columns}
        column = max(empty, key=empty.__getitem__)
        return f"{quoted(self.sheet.names[column])} is empty in {empty[column]:,} of {self.counts.sum():,} rows"

    def encode(self, rows: Array) -> None:
        """Sets each column's domain and codes, from the values that it has in those rows."""
        for column, cells in self.cells.items():
            used = np.flatnonzero(rows & self.filled[column])
            values = self._values(column, list(map(cells.__getitem__, used.tolist())))
            self.domains[column], codes = encode(self.sheet.names[column], values)
            self.codes[column] = np.zeros(len(cells), np.intp)
            self.codes[column][used] = codes

    def _values(self, column: int, cells: Sequence[str]) -> list[Any]:
        refuse = partial(self._problem, column)
        return read_values(self.sheet, self.sheet.names[column], cells, self.sheet.options.decimal, refuse)

    def _problem(self, column: int, cell: str, detail: str) -> Problem:
        """At the first place where the column holds that cell."""
        position = next(at for at, row in self.sheet.placed_rows() if cleaned(row[column]) == cell)
        return self.sheet.problem(detail, position, column)

    def table(self, given: Sequence[int], variables: Sequence[int]) -> Table:
        sheet, columns = self.sheet, [*given, *variables]
        budget().spend(OPERATIONS_PER_CODE * len(self.counts) * len(columns), 0, "Counting")
        rows = self.complete(columns)
        if not rows.any():
            raise invalid(f"Every row has an empty cell: {self.emptiest(columns)}.")
        domains = [self.domains[column] for column in columns]
        codes = [self.codes[column][rows] for column in columns]
        table = from_codes(
            sheet.titles(given),
            sheet.titles(variables),
            domains,
            codes,
            Rational(self.counts[rows]),
            sheet.options.smoothing,
        )
        if left_out := int(self.counts[~rows].sum()) + self.blank:
            total = self.counts.sum() + self.blank
            note = f"Rows with an empty cell were left out of {table.title}: {left_out} of {total}."
            return replace(table, notes=(note,))
        return table
