"""Margins among observations: rows that sum the others, and must not be counted as observations."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, islice

from service.base.limits import budget
from service.base.problems import quoted
from service.formats.sheets.cells import cleaned, is_numeral, is_total
from service.formats.sheets.decimals import COMMA, POINT, json_number
from service.formats.sheets.margins import KEEP_OR_DROP
from service.formats.sheets.raw import Row
from service.formats.sheets.sheet import Chunk, Sheet
from service.formats.sheets.sums import OPERATIONS_PER_ADDEND, Sum
from service.probability.values.domains import Domain

Placed = tuple[int, Row]  # A row, after its position.


def ends_in_margin(sheet: Sheet, last: Chunk, others: int, known: Mapping[int, Domain]) -> bool:
    """Whether the last row is labelled as a total, as no row near it is, and holds sums or the number of rows.

    A label that the `known` variable of its column has is a value.
    """
    positions, rows = last
    position, row, above = positions[-1], rows[-1], rows[:-1]
    labels = [column for column, cell in enumerate(row[: sheet.named[-1] + 1]) if is_total(cleaned(cell))]
    labels = [column for column in labels if column not in known or known[column].find(cleaned(row[column])) is None]
    if not labels or not others or sheet.options.totals == "keep":
        return False
    if any(other[labels[0]] == row[labels[0]] for other in above):
        return False
    stated = {column: _spelled(row[column]) for column in sheet.named if is_numeral(cleaned(row[column]))}
    if sheet.options.totals != "drop" and not (stated and _are_sums(sheet, stated, position, others)):
        detail = f"{quoted(row[labels[0]])} is not the sum of the other rows. {KEEP_OR_DROP}"
        raise sheet.problem(detail, position, labels[0], "bad-total")
    sheet.notes.append(f"The row {quoted(row[labels[0]])} on line {sheet.raw.line(position)} was dropped.")
    return True


def _are_sums(sheet: Sheet, stated: dict[int, str], end: int, rows: int) -> bool:
    sums = {column: Sum() for column, cell in stated.items() if cell != str(rows)}
    budget().spend(OPERATIONS_PER_ADDEND * rows * len(sums), 0, "Checking the totals", "Set totals=drop.")
    for _, row in zip(range(sheet.header + 1, end), sheet.rows(), strict=False):
        for column, total in sums.items():
            total.add(_spelled(row[column]) if column < len(row) else "")
    return all(total.equals(stated[column], are_counts=True) for column, total in sums.items())


def check_inner_margins(
    sheet: Sheet, ends: Sequence[Row], values: Mapping[int, Collection[str]], known: Mapping[int, Domain]
) -> None:
    """Looks for a label in the columns that are counted, and for one that comes once among the `ends` of the file."""
    rare = (cleaned(cell) for cell, count in Counter(chain.from_iterable(ends)).items() if count == 1)
    labels = set(filter(is_total, chain(rare, *values.values())))
    labels = {label for label in labels if all(domain.find(label) is None for domain in known.values())}
    if not labels or sheet.options.totals == "keep":
        return
    label = quoted(min(labels))
    (position, row), *following = islice(_labelled(sheet, labels), 2)
    end = following[0][0] if following else math.inf
    if _holds_sum(sheet, position, row, end):
        detail = f"{label} holds the sum of other rows, so it is no observation. Delete such rows."
        raise sheet.problem(f"{detail} If it is a value like any other, set totals=keep.", position)
    sheet.notes.append(f"A row with {label} was counted as an observation, since it holds no sum.")


def _labelled(sheet: Sheet, labels: set[str]) -> Iterator[Placed]:
    for positions, rows in sheet.chunks():
        written = {cell for cell in set(chain.from_iterable(rows)) if cleaned(cell) in labels}
        if written:
            yield from ((at, row) for at, row in zip(positions, rows, strict=True) if written.intersection(row))


def _holds_sum(sheet: Sheet, position: int, row: Row, end: float) -> bool:
    """Whether a number in the row adds up those above it, those under it as far as `end`, or both."""
    stated = {column: _spelled(row[column]) for column in sheet.named if _is_amount(row[column])}
    above: dict[int, Counter[str]] = {column: Counter() for column in stated}
    below: dict[int, Counter[str]] = {column: Counter() for column in stated}
    for at, other in sheet.placed_rows():
        if at >= end or not stated:
            break
        if at != position:
            for column, counts in (above if at < position else below).items():
                counts[other[column]] += 1
    for column, amount in stated.items():
        if any(_is_sum(amount, addends) for addends in (above[column], below[column], above[column] + below[column])):
            return True
    return False


def _is_sum(stated: str, addends: Counter[str]) -> bool:
    """It takes two addends that are not 0, since a value in a column of flags often equals the sum of the others."""
    budget().spend(OPERATIONS_PER_ADDEND * len(addends), 0, "Checking the totals", "Set totals=keep.")
    total = Sum()
    for cell, count in addends.items():
        total.add(_spelled(cell), count)
    if not total.equals(stated, are_counts=True):
        return False
    return sum(count for cell, count in addends.items() if _is_amount(cell)) > 1


def _is_amount(cell: str) -> bool:
    """Whether it is a number other than 0."""
    return bool(Sum([_spelled(cell)]).total)


def _spelled(cell: str) -> str:
    return json_number(cleaned(cell), POINT) or json_number(cleaned(cell), COMMA) or ""
