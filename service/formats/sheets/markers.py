"""Markers: what a file writes in a gap, such as NA, in place of leaving the cell empty."""

import re
from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal

from service.formats.sheets.cells import USUAL_MARKERS, ErrorValue, Fault, Text
from service.formats.values import is_plain_number

_CODE = re.compile(r"[A-Z]{2}")


class Markers:
    """Those that `missing=` lists, or else the usual ones."""

    def __init__(self, missing: Sequence[str] | None) -> None:
        self.words = USUAL_MARKERS
        if missing is not None:
            self.words = frozenset(word.casefold() for word in missing if word)
        self.numbers = {Decimal(word) for word in self.words if is_plain_number(word)}

    def among(self, cells: Iterable[str]) -> set[str]:
        """Most cells are ruled out by one lookup, which keeps a column of many values fast."""
        if not self.numbers:
            cells = (cell for cell in cells if cell.casefold() in self.words or type(cell) is ErrorValue)
        return {cell for cell in cells if cell in self}

    def __contains__(self, cell: str) -> bool:
        """The cell is clean. A number matches in any spelling, since a column of decimals writes -99 as -99.0."""
        if type(cell) in (Text, Fault):
            return False
        if as_written(cell).casefold() in self.words:
            return True
        return bool(self.numbers) and is_plain_number(cell) and Decimal(cell) in self.numbers


def as_written(cell: str) -> str:
    if type(cell) is ErrorValue:
        return cell.code
    return cell


def codes_like_na(values: Collection[str]) -> list[str]:
    """The values beside which NA may be a code too, as for North America or Namibia."""
    codes = sorted(set(filter(_CODE.fullmatch, values)))
    # A lone code among words, such as TV beside radio or NO beside YES, is a word too.
    are_words = "YES" in values or not all(map(str.isupper, values))
    if len(codes) == 1 and are_words:
        return []
    return codes
