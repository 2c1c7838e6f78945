"""Tables from written numbers. JSON and every file format come through here."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, repeat
from typing import Any

import numpy as np

from service.base.limits import budget
from service.base.problems import Problem, invalid, quoted, within
from service.probability.tables.frame import Frame, allow_rows, check_names
from service.probability.tables.table import Table
from service.probability.tables.totals import Totals, given_clause
from service.probability.values.arrays import Array, ranked, row_keys
from service.probability.values.domains import Domain, encode
from service.probability.values.integers import integers
from service.probability.values.notation import read_numbers
from service.probability.values.numbers import Numbers, Rational, Rounded


def from_rows(
    given: Sequence[str],
    variables: Sequence[str],
    rows: Sequence[Sequence[Any]],
    values: Mapping[str, Domain] | None = None,
    normalize: bool = False,
    smoothing: Fraction = Fraction(0),
    rounded: bool = False,
) -> Table:
    """A row is the given values, the other values, then a cell. A problem's place is (row, column)."""
    check_names(given, variables)
    names = [*given, *variables]
    *columns, cells = transposed(rows, [*names, "the count" if normalize else "the probability"])
    domains, codes = encode_columns(names, columns, values or {})
    with in_column(len(names)):
        weights = read_numbers(cells, rounded)
    frame, holders, ranks = distinct_rows(given, variables, domains, codes)
    if normalize:
        return from_weights(frame, weights.group_sums(ranks, len(frame)), smoothing, written=not rounded)
    refuse_duplicates(frame, ranks)
    _refuse_missing(frame)
    weights = weights[holders]
    totals = Totals(weights, frame.starts())
    notes = totals.check(frame, cells, holders)
    if rounded and totals.are_one:
        return Table(frame, weights)  # Rescaling would change the last digits of a table that was read back.
    return from_weights(frame, weights, notes=notes, written=not rounded)


def from_cells(
    given: Sequence[str],
    variables: Sequence[str],
    domains: Sequence[Domain],
    cells: Sequence[Any],
    normalize: bool = False,
) -> Table:
    """A cell for every combination of values, the first name slowest. A problem's place is the cell."""
    return _filled(complete_frame(given, variables, domains), cells, normalize)


def from_many_cells(frames: Sequence[Frame], cells: Sequence[Sequence[str]], normalize: bool) -> Iterator[Table]:
    """As `from_cells` for each complete frame in turn, but the arithmetic is done for all at once.

    Tables of one shape may be given the very same list of cells, which is then read once.
    """
    distinct = {id(written): (frame, written) for frame, written in zip(frames, cells, strict=True)}
    if normalize or (weights := _exact_weights(list(distinct.values()))) is None:
        yield from map(_filled, frames, cells, repeat(normalize))
        return
    sizes = [len(written) for _, written in distinct.values()]
    lengths = [frame.width for frame, _ in distinct.values()]
    runs = np.repeat(lengths, np.floor_divide(sizes, lengths))
    totals = Totals(weights, runs.cumsum() - runs)
    numerators, denominators = weights.normalized(totals.starts).arrays
    pieces, start = {}, 0
    for key, size, length in zip(distinct, sizes, lengths, strict=True):
        parts = numerators[start : start + size], denominators[start : start + (1 if length == size else size)]
        pieces[key] = start, Rational(*(integers(part) if part.dtype == object else part for part in parts))
        start += size
    for frame, written in zip(frames, cells, strict=True):
        start, probabilities = pieces[id(written)]
        yield Table(frame, probabilities, notes=tuple(totals.check(frame, written, offset=start)))


def _exact_weights(tables: Sequence[tuple[Frame, Sequence[str]]]) -> Rational | None:
    """All the cells as one column. None if a table has a fault or very long numbers, which it must meet alone."""
    if not tables or any(len(frame) != len(cells) for frame, cells in tables):
        return None
    try:
        weights = read_numbers(list(chain.from_iterable(cells for _, cells in tables)))
    except Problem:
        return None
    return weights if isinstance(weights, Rational) else None


def _filled(frame: Frame, cells: Sequence[Any], normalize: bool) -> Table:
    if len(cells) != len(frame):
        name = quoted(frame.variables[0])
        raise invalid(f"The table of {name} needs {len(frame):,} numbers, and has {len(cells):,}.")
    weights = read_numbers(cells)
    if normalize:
        return from_weights(frame, weights, written=True)
    return from_weights(frame, weights, notes=Totals(weights, frame.starts()).check(frame, cells), written=True)


def from_weights(
    frame: Frame, weights: Numbers, smoothing: Fraction = Fraction(0), notes: Sequence[str] = (), written: bool = False
) -> Table:
    """Each distribution rescaled to total 1. `written` weights were meant to be kept exactly."""
    if smoothing:
        weights = _smoothed(frame, weights, smoothing)
        frame = Frame(frame.given, frame.variables, frame.domains)
    _refuse_missing(frame)
    frame.charge()
    starts = frame.starts()
    has_weight = np.logical_or.reduceat(np.broadcast_to(weights.signs(), len(frame)) > 0, starts)
    if not has_weight.all():
        raise Problem("bad-total", f"The weights{given_clause(frame, int(starts[np.argmin(has_weight)]))} total 0.")
    was_rounded = written and isinstance(weights, Rounded)
    if was_rounded:
        notes = [*notes, "The numbers are too long to keep as fractions, and were rounded to 17 digits."]
    return Table(frame, weights.normalized(starts), notes=tuple(notes), inexact=was_rounded)


def complete_frame(given: Sequence[str], variables: Sequence[str], domains: Sequence[Domain]) -> Frame:
    check_names(given, variables)
    budget().allow_entries(math.prod(map(len, domains)), f"The table of {quoted(variables[0])}")
    return Frame(tuple(given), tuple(variables), tuple(domains))


def transposed(rows: Sequence[Any], headings: Sequence[str]) -> list[Sequence[Any]]:
    if not rows:
        raise invalid("There must be at least one row.")
    allow_rows(len(rows), len(headings))
    if not set(map(type, rows)) <= {list, tuple} or set(map(len, rows)) != {len(headings)}:
        row = next(n for n, row in enumerate(rows) if type(row) not in (list, tuple) or len(row) != len(headings))
        raise invalid(f"Each row must be a list of {len(headings)}: {', '.join(headings[:30])}.", row)
    return [[row[column] for row in rows] for column in range(len(headings))]


class in_column(within):
    """Adds the column to a problem that points at a row."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Problem) and error.place:
            error.place += self.place


def encode_columns(
    names: Sequence[str], columns: Sequence[Sequence[Any]], values: Mapping[str, Domain]
) -> tuple[list[Domain], list[Array]]:
    domains, codes = [], []
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        with in_column(position):
            domain, column_codes = encode(name, column, values.get(name))
        domains.append(domain)
        codes.append(column_codes)
    return domains, codes


def distinct_rows(
    given: Sequence[str], variables: Sequence[str], domains: Sequence[Domain], codes: Sequence[Array]
) -> tuple[Frame, Array, Array]:
    """The frame of the distinct rows; for each of its rows, one that was given; and the reverse."""
    holders, ranks = ranked(row_keys(codes, list(map(len, domains)), len(codes[0])))
    return Frame.of(given, variables, domains, [column[holders] for column in codes]), holders, ranks


def refuse_duplicates(frame: Frame, ranks: Array, code: str = "duplicate-row") -> None:
    if len(frame) < len(ranks):
        repeated = int(ranks[np.argmax(np.bincount(ranks)[ranks] > 1)])
        second = int(np.flatnonzero(ranks == repeated)[1])
        raise Problem(code, f"There are two rows for {frame.describe_row(repeated)}.", second)


def _refuse_missing(frame: Frame) -> None:
    if missing := frame.missing_given():
        raise invalid(
            f"{quoted(frame.variables[0])} has no distribution given {missing}. "
            "Every combination of the given values needs one: add its rows or, with counts, smoothing."
        )


def _smoothed(frame: Frame, weights: Numbers, smoothing: Fraction) -> Numbers:
    allow_rows(math.prod(frame.sizes), len(frame.sizes), "With smoothing, the table")
    return Table(frame, weights).dense() + Rational.of(smoothing)
