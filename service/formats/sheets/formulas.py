"""Whether the result that a workbook saved for a formula can be believed.

Only a spreadsheet program calculates. A library writes no result, writes 0, or leaves the old result beside new
inputs, and then asks the next program that opens the workbook to calculate it.
"""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from service.formats.sheets.cells import Fault

# XlsxWriter, its ports and openpyxl all claim this calculation engine, and none of them keeps an old result.
LIBRARY_ENGINE = "124519"
_TRUE, _FALSE = ("1", "true"), ("0", "false")
_ADVICE = "Recalculate the workbook in a spreadsheet program (Ctrl+Shift+F9 in LibreOffice), and save it"


class Results(Enum):
    CALCULATED = auto()
    SUPPLIED = auto()  # Each is what the writing program supplied, or else a placeholder.
    STALE = auto()  # Any of them may be left from before the inputs changed.


def results_of(calculation: Mapping[str, str]) -> Results:
    """From the attributes of the workbook's `calcPr` element."""
    is_asked_for = calculation.get("fullCalcOnLoad") in _TRUE
    is_left_manual = calculation.get("calcMode") == "manual" and calculation.get("calcOnSave") in _FALSE
    is_unfinished = calculation.get("calcCompleted") in _FALSE
    if not (is_asked_for or is_left_manual or is_unfinished):
        return Results.CALCULATED
    if calculation.get("calcId") == LIBRARY_ENGINE:
        return Results.SUPPLIED
    return Results.STALE


def fault_of(results: Results, saved: Any, cell_name: str) -> Fault | None:
    """Why the `saved` result of a formula is no value, if it is not."""
    is_placeholder = results is not Results.CALCULATED and not saved
    if saved is None or is_placeholder:
        return Fault(f"a formula that was never calculated, in {cell_name}. {_ADVICE}")
    if results is Results.STALE:
        return Fault(f"a formula whose result the workbook marks as out of date, in {cell_name}. {_ADVICE}")
    return None
