"""Cells. Each is a `str`, whose class says what a file has settled about it."""

import re
from collections.abc import Sequence

from service.base.problems import quoted
from service.probability.values.scalars import BOOLEANS

TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|totaal|totale) ?:?", re.IGNORECASE)
MAYBE_TOTAL = re.compile(r"\(?all\)?|all .*|overall|(?:sub)?total\b.*|.* total", re.IGNORECASE)
NUMBER_LIKE = re.compile(r"[-+]?[.,]?[0-9][0-9.,'’\s]*(?:[eE][-+]?[0-9]+|/[0-9]+|%)?")
USUAL_MARKERS = frozenset({"na", "n/a", "#n/a", "nan", "null", "?"})  # What programs write in a gap, case-folded.
PANDAS_INDEX = "Unnamed: 0"
# These head the last column of an export, with a "_" more for each variable of that name.
PROBABILITY, COUNT = "probability", "count"
_FORMULA = re.compile(r"[-=+@\t\r]")
_NEGATIVE = re.compile(r"-[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")


class Text(str):
    """Marked as text by an apostrophe, as in a spreadsheet program: not a formula, a number or a total."""


class Number(str):
    """A workbook's number: its point is a decimal point."""


class Fault(str):
    """A workbook's cell that holds no value. Its text says why."""


class ErrorValue(Fault):
    """A formula's error, which keeps its `code`, such as #N/A."""

    code: str

    def __new__(cls, code: str) -> "ErrorValue":
        error = super().__new__(cls, f"the error {quoted(code)}")
        error.code = code
        return error


def cleaned(cell: str) -> str:
    """Without padding, one pair of single quotes, and an apostrophe that marks text."""
    if type(cell) is not str:
        return cell
    cell = cell.strip()
    if cell[:1] != "'":
        return cell
    if _is_quoted(cell):
        cell = cell[1:-1].strip()
    if _is_marked(cell):
        return Text(cell[1:])
    return cell


def with_mark(text: Text) -> str:
    """As CSV holds it, so that `cleaned` gives it back."""
    cell = f"'{text}"
    if _is_quoted(cell):
        return f"'{cell}'"
    return cell


def all_cleaned(cells: Sequence[str]) -> list[str]:
    return list(map({cell: cleaned(cell) for cell in set(cells)}.__getitem__, cells))


def protected(text: str) -> str:
    """Marked, if it would be taken for a formula, or lose an apostrophe."""
    is_formula = _FORMULA.match(text) and not _NEGATIVE.fullmatch(text)
    return Text(text) if is_formula or _is_quoted(text) or _is_marked(text) else text


def is_reserved(text: str) -> bool:
    """Whether it would mean something more than its text in the header, or at the start of a row."""
    return bool(TOTAL.fullmatch(text) or MAYBE_TOTAL.fullmatch(text)) or text == PANDAS_INDEX or text[:4] == "sep="


def _is_quoted(cell: str) -> bool:
    return len(cell) > 1 and cell[0] == cell[-1] == "'"


def _is_marked(cell: str) -> bool:
    """Only text that needs a mark can have one. Other apostrophes, such as that of '90s, are part of the text."""
    if cell[:1] != "'":
        return False
    if _is_quoted(cell[1:]):
        return True
    bare = cell.lstrip("'")
    if _FORMULA.match(bare) or bare in BOOLEANS:
        return True
    return is_reserved(bare) or is_numeral(bare) or is_usual_marker(bare)


def is_usual_marker(cell: str) -> bool:
    return type(cell) is str and cell.casefold() in USUAL_MARKERS


def is_numeral(cell: str) -> bool:
    """Whether it looks like a number, with any decimal mark and thousands separator."""
    return type(cell) is not Text and bool(NUMBER_LIKE.fullmatch(cell))


def is_total(cell: str, words: re.Pattern[str] = TOTAL) -> bool:
    return type(cell) is str and bool(words.fullmatch(cell))


def folded(name: str) -> str:
    return " ".join(name.split()).casefold()
