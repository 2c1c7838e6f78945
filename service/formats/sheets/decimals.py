"""Decimal points and decimal commas, and the thousands separators that go with each."""

import re
from collections.abc import Callable, Iterable

from service.base.problems import Problem, quoted
from service.formats.sheets.cells import Number, Text

POINT, COMMA = "point", "comma"
Refuse = Callable[[str, str], Problem]  # Makes the problem about a cell, from that cell and a detail.


def _pattern(mark: str, separator: str) -> re.Pattern[str]:
    thousands = rf"[1-9][0-9]{{0,2}}(?P<by>[{separator}'’ \xa0\u202f\u2009])[0-9]{{3}}(?:(?P=by)[0-9]{{3}})*"
    lakhs = rf"[1-9][0-9]?(?:{re.escape(separator)}[0-9]{{2}})+{re.escape(separator)}[0-9]{{3}}"
    whole = rf"(?P<whole>[0-9]*|{thousands}|{lakhs})" if separator == "," else rf"(?P<whole>[0-9]*|{thousands})"
    return re.compile(rf"(?P<sign>[-+]?){whole}(?P<fraction>[{mark}][0-9]*)?(?P<rest>[eE][-+]?[0-9]+|\s*%)?")


_PATTERNS = {POINT: _pattern(".", ","), COMMA: _pattern(",", ".")}
_SEPARATOR = re.compile(r"[^0-9]")


def json_number(cell: str, mark: str) -> str | None:
    """The number as JSON would spell it, if it is one with that decimal mark."""
    if type(cell) is Number or cell.isdigit():
        return cell
    match = _PATTERNS[mark].fullmatch(cell)
    if not match or not (match["whole"] or len(match["fraction"] or "") > 1):
        return None
    fraction = (match["fraction"] or "").replace(",", ".")
    return match["sign"] + _SEPARATOR.sub("", match["whole"]) + fraction + (match["rest"] or "")


def is_doubtful(cell: str) -> bool:
    """Whether each mark makes another number of it."""
    with_point, with_comma = json_number(cell, POINT), json_number(cell, COMMA)
    return bool(with_point and with_comma and with_point != with_comma)


class Marks:
    """What some cells show of their decimal mark."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.proofs: dict[str, str] = {}  # For each mark, a cell that is a number only with that mark.
        self.doubtful: str | None = None  # A cell such as 1,234, which is a number with either.
        for cell in cells:
            if type(cell) in (Number, Text) or not ("," in cell or ("." in cell and POINT not in self.proofs)):
                continue
            marks = [mark for mark in _PATTERNS if json_number(cell, mark)]
            if len(marks) == 2:
                self.doubtful = self.doubtful or cell
            elif marks:
                self.proofs.setdefault(marks[0], cell)

    def proven(self, refuse: Refuse) -> str | None:
        if len(self.proofs) == 2:
            point, comma = self.proofs[POINT], self.proofs[COMMA]
            raise refuse(comma, f"{quoted(comma)} has a decimal comma, and {quoted(point)} a decimal point.")
        return next(iter(self.proofs), None)


def refuse_unsettled_comma(cells: Iterable[str], refuse: Refuse) -> None:
    """A 12.5 may be a slip among decimal commas, so it takes a cell such as 1,250.5 to make 1250 of 1,250."""
    marks = Marks(cell for cell in cells if "," in cell)
    if marks.doubtful and not marks.proofs:
        raise ambiguous(marks.doubtful, refuse)


def ambiguous(cell: str, refuse: Refuse, advice: str = "Say which.") -> Problem:
    readings = " or ".join(f"{json_number(cell, mark)} with decimal={mark}" for mark in _PATTERNS)
    return refuse(cell, f"{quoted(cell)} could be {readings}. {advice}")


def lacks_mark(cell: str, mark: str, refuse: Refuse) -> Problem:
    return refuse(cell, f"{quoted(cell)} is not a number with a decimal {mark}.")
