"""The distinct rows of a sheet that has a row for each case, and turning them into `Cases`."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem, invalid, listed, quoted
from service.formats.sheets.cells import Text, cleaned
from service.formats.sheets.columns import read_values, read_weights, refuse_faults
from service.formats.sheets.distinct_rows import DistinctRows
from service.formats.sheets.known import spelled_as_in
from service.formats.sheets.markers import Markers, as_written, codes_like_na
from service.formats.sheets.observed_header import check_header
from service.formats.sheets.observed_margins import check_inner_margins, ends_in_margin
from service.formats.sheets.raw import Row
from service.formats.sheets.sheet import Sheet
from service.probability.learning.cases import GAP, Cases, Column
from service.probability.learning.written import read_times
from service.probability.values.arrays import Array, in_order_of_appearance
from service.probability.values.domains import Domain, encode
from service.probability.values.integers import product
from service.probability.values.numbers import Rational
from service.probability.values.scalars import Value, spelled_by

MOST_LOST_TO_MARKERS = Fraction(5, 100)  # Of the rows, unless the request shows that the loss is meant.
MOST_MARKERS_NAMED = 8
# These are estimates for the budget, in nanoseconds and in bytes.
OPERATIONS_PER_TEXT = 600  # For each distinct cell of a column.
BYTES_PER_CELL = 16  # For each cell of a distinct row.
_NO_VARIABLES: Mapping[int, Domain] = {}


class ObservedRows:
    """Each distinct cell is cleaned once. `known` has the domain of each column whose variable exists already."""

    def __init__(self, sheet: Sheet, columns: Sequence[int], known: Mapping[int, Domain] = _NO_VARIABLES) -> None:
        self.sheet, self.columns, self._known = sheet, columns, known
        self._markers = Markers(sheet.options.missing)
        weighing = sheet.columns([sheet.options.times] if sheet.options.times else [], "times")
        sheet.refuse_repeats([*dict.fromkeys(columns), *weighing])
        # Each of these is by column. The arrays have an entry for each distinct row.
        self._texts: dict[int, list[str]] = {}  # Its distinct cells. Once they are clean, a gap is empty.
        self._cells: dict[int, Array] = {}  # Positions among those.
        self._filled: dict[int, Array] = {}
        self._has_marker: dict[int, Array] = {}
        self._found: dict[int, set[str]] = {}  # The markers that it holds.
        self._read([*columns, *weighing])
        for column in columns:
            self._clean(column)
        values = {column: list(filter(None, self._texts[column])) for column in columns}
        if not known:
            check_header(sheet, values, self._markers)
        check_inner_margins(sheet, self._ends, values)
        self._note_markers()
        self.times = self._weighed(weighing[0]) if weighing else Rational(self.counts)

    def _read(self, columns: Sequence[int]) -> None:
        sheet, distinct = self.sheet, DistinctRows(columns)
        first_rows: list[Row] = []
        for chunk in sheet.chunks():
            positions, rows = chunk
            first_rows = first_rows or rows
            distinct.add(rows)
        # With one column, a blank row among the others is an empty cell.
        self.blank = positions[-1] - sheet.header - distinct.height if sheet.is_list else 0
        if ends_in_margin(sheet, chunk, distinct.height - 1):
            rows.pop()
            distinct.drop_last()
        self._ends = rows if rows is first_rows else first_rows + rows  # The rows at both ends of the file.
        distinct.merge()
        self.counts, self._firsts = distinct.counts, distinct.firsts
        budget().retain(BYTES_PER_CELL * len(self.counts) * len(columns), "The cases", "Send the file in parts.")
        for column, cells, texts in zip(columns, distinct.cells(), distinct.texts(), strict=True):
            budget().spend(OPERATIONS_PER_TEXT * len(texts), 0, "Reading the values")
            self._cells[column], self._texts[column] = cells, list(map(cleaned, texts))

    def _clean(self, column: int) -> None:
        """Each marker becomes an empty cell, unless the column's variable has it as a value."""
        texts, cells = self._texts[column], self._cells[column]
        found = self._markers.among(texts)
        if column in self._known:
            found = {text for text in found if self._known[column].find(str(text)) is None}
        self._found[column] = set(map(as_written, found))
        is_marker = [text in found and type(text) is not Text for text in texts]
        self._texts[column] = texts = ["" if marks else text for text, marks in zip(texts, is_marker, strict=True)]
        self._has_marker[column] = np.array(is_marker)[cells]
        self._filled[column] = np.fromiter(map(bool, texts), bool)[cells]

    def _weighed(self, column: int) -> Rational:
        texts, refuse = self._texts[column], partial(self._problem, column)
        if "" in texts:
            raise refuse("", f"{quoted(self.sheet.names[column])} is empty. Write 0, or delete the row.")
        spelled, _ = read_weights(self.sheet, texts, refuse, are_counts=True)
        try:
            times = read_times(spelled)
        except Problem as problem:
            raise refuse(texts[int(problem.place[0])], problem.detail) if problem.place else problem from None
        if not self._known and (is_negative := times.signs() < 0).any():
            raise refuse(texts[is_negative.argmax()], "A negative number takes cases back, and there are none yet.")
        return Rational(product(times.numerators[self._cells[column]], self.counts), times.denominators)

    def refuse_ambiguous_na(self) -> None:
        sheet = self.sheet
        for column in self.columns if sheet.options.missing is None else ():
            if "NA" in self._found[column] and (codes := codes_like_na(list(filter(None, self._texts[column])))):
                detail = f"'NA' may mark a gap in {quoted(sheet.names[column])}, or be a code like {quoted(codes[0])}."
                advice = (
                    "If it marks a gap, set missing=NA. If it is a value, set an empty missing=, or list other markers."
                )
                raise self._problem(column, "NA", f"{detail} {advice}")

    def _note_markers(self) -> None:
        if names := [self.sheet.names[column] for column in self.columns if self._found[column]]:
            note = f"{self._markers_in(self.columns)} in {listed(names)} was read as an empty cell."
            self.sheet.notes.append(f"{note} To choose what marks a gap, set missing=.")

    def _markers_in(self, columns: Sequence[int]) -> str:
        markers = sorted(set().union(*(self._found[column] for column in columns)))
        return " or ".join(map(quoted, markers[:MOST_MARKERS_NAMED]))

    def refuse_loss_to_markers(self) -> None:
        """One column's markers take rows from all the others, which skews them if the gaps are not random."""
        options, columns = self.sheet.options, self.columns
        if len(columns) == 1 or options.variables or options.missing is not None:
            return
        written = np.logical_and.reduce([self._filled[column] | self._has_marker[column] for column in columns])
        lost = int(self.counts[written & ~self.complete()].sum())
        total = int(self.counts.sum())
        if lost > MOST_LOST_TO_MARKERS * total:
            worst = max(columns, key=lambda column: self.counts[self._has_marker[column]].sum())
            detail = f"Reading {self._markers_in(columns)} as a gap would leave out {lost:,} of {total:,} rows"
            cause = f"most of all for {quoted(self.sheet.names[worst])}"
            advice = "To do that, list the markers in missing=. To keep them as values, set an empty missing=."
            raise invalid(f"{detail}, {cause}. {advice} Or choose columns with variables=.", "missing")

    def complete(self) -> Array:
        return np.logical_and.reduce([self._filled[column] for column in self.columns])

    def emptiest(self) -> str:
        empty = {column: int(self.counts[~self._filled[column]].sum()) for column in self.columns}
        column = max(empty, key=empty.__getitem__)
        return f"{quoted(self.sheet.names[column])} is empty in {empty[column]:,} of {self.counts.sum():,} rows"

    def cases(self, names: Sequence[str], among: Array | None = None) -> Cases:
        """Of all the rows, or of those under a mask. Each column has the values that it has there."""
        rows = np.arange(len(self.counts)) if among is None else np.flatnonzero(among)
        column_of = dict(zip(names, self.columns, strict=True))
        columns = {name: self._column(name, column, rows) for name, column in column_of.items()}

        def locate(problem: Problem, row: int, name: str | None) -> Problem:
            position, _ = next(islice(self.sheet.placed_rows(), self._firsts[rows[row]], None))
            return self.sheet.problem(problem.detail, position, None if name is None else column_of[name], problem.code)

        return Cases(columns, self.times[rows], locate, tuple(self.sheet.notes))

    def _column(self, name: str, column: int, rows: Array) -> Column:
        is_filled = self._filled[column][rows]
        cells = self._cells[column][rows[is_filled]]
        firsts, ranks = in_order_of_appearance(cells)
        texts = list(map(self._texts[column].__getitem__, cells[firsts].tolist()))
        domain, recoded = encode(name, self._values(name, column, texts))
        codes = np.full(len(rows), GAP)
        codes[is_filled] = recoded[ranks]
        return Column(domain, codes)

    def _values(self, name: str, column: int, texts: Sequence[str]) -> Sequence[Value]:
        refuse, domain = partial(self._problem, column), self._known.get(column)
        if not domain:
            return read_values(self.sheet, name, texts, self.sheet.options.decimal, refuse)
        refuse_faults(texts, refuse)
        spellings = spelled_as_in(domain, self.sheet, texts, refuse)
        if str in domain.kinds:
            return spellings
        return [text if (value := spelled_by(text)) is None else value for text in spellings]

    def _problem(self, column: int, cell: str, detail: str) -> Problem:
        """At the first place where the column holds that cell."""
        position = next(at for at, row in self.sheet.placed_rows() if cleaned(row[column]) == cell)
        return self.sheet.problem(detail, position, column)
