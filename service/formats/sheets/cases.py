"""A sheet of cases, and the same sheet with each case's posteriors added."""

from collections.abc import Mapping, Sequence
from typing import Any

from service.base.limits import budget
from service.base.problems import Problem, invalid, listed
from service.formats.sheets.cells import Text, cleaned, protected
from service.formats.sheets.known import spelled_as_in, variable_columns
from service.formats.sheets.markers import Markers
from service.formats.sheets.options import Options
from service.formats.sheets.raw import RawSheet, Row
from service.formats.sheets.sheet import Sheet
from service.probability.expressions.variables import Variable


class Cases:
    def __init__(self, raw: RawSheet, options: Options, variables: Mapping[str, Variable]) -> None:
        self.sheet = sheet = Sheet(raw, options, expected=variables)
        self.columns = [*([] if sheet.index is None else [sheet.index]), *sheet.named]
        read = sheet.others(sheet.columns(options.keep, "keep"))
        observed = variable_columns(sheet, read, variables, "To pass the column through, list it in keep=.")
        self.rows = self._rows()
        self.events: list[dict[str, str]] = [{} for _ in self.rows]
        for name, column in observed.items():
            for event, value in zip(self.events, self._values(column, variables[name]), strict=True):
                if value:
                    event[name] = value

    def _rows(self) -> dict[int, Row]:
        """By position. A row of empty cells is a case too; with one column, that is an empty line."""
        sheet, last = self.sheet, self.sheet.header
        rows: dict[int, Row] = {}
        for position, row in enumerate(sheet.rows(), sheet.header + 1):
            if len(row) > 1 or (row and (row[0].strip() or len(sheet.names) == 1)):
                gap = range(last + 1, position) if len(sheet.names) == 1 else ()
                budget().allow("max_cases", len(rows) + len(gap) + 1, "The batch has {} cases or more", "Split it.")
                rows.update((blank, [""]) for blank in gap)
                rows[last := position] = list(map(cleaned, sheet.fitted(row, position)))
        return rows

    def _values(self, column: int, variable: Variable) -> list[str]:
        cells = self._without_markers([row[column] for row in self.rows.values()], variable)

        def refuse(cell: str, detail: str) -> Problem:
            return self.sheet.problem(detail, list(self.rows)[cells.index(cell)], column)

        distinct = list(filter(None, dict.fromkeys(cells)))
        spelled = dict(zip(distinct, spelled_as_in(variable.domain, self.sheet, distinct, refuse), strict=True))
        return [spelled.get(cell, "") for cell in cells]

    def _without_markers(self, cells: list[str], variable: Variable) -> list[str]:
        """A marker is a gap, unless the variable has it as a value."""
        markers = Markers(self.sheet.options.missing)
        found = markers.among(map(str, set(cells)))
        gaps = {text for text in found if variable.domain.find(text) is None}
        if not gaps:
            return cells
        return ["" if cell in gaps and type(cell) is not Text else cell for cell in cells]

    def refuse_if_known(self, names: Sequence[str]) -> None:
        """Scoring a file that still has its labels would only repeat them, and look like perfect prediction."""
        if self.events and all(name in event for event in self.events for name in names):
            detail = f"Every row observes {listed(names)}, so the posteriors would only repeat the file."
            advice = "To predict a column and pass it through unread, list it in keep=."
            raise invalid(f"{detail} {advice}", "keep")

    def scored(self, asked: Sequence[Variable], results: Sequence[Mapping[str, Any] | Problem]) -> list[Row]:
        added = [f"P({variable.name}={value})" for variable in asked for value in variable.domain.spellings]
        rows = [[*self._passed(self.sheet.names), *added, "log_evidence", "error"]]
        for row, result in zip(self.rows.values(), results, strict=True):
            if isinstance(result, Problem):
                scores = [*[""] * (len(added) + 1), f"{result.code}: {result.detail}"]
            else:
                posteriors = [number for marginal in result["marginals"].values() for number in marginal.values()]
                scores = [*map(str, posteriors), str(result["log_evidence"]), ""]
            rows.append([*self._passed(row), *scores])
        return rows

    def _passed(self, row: Row) -> Row:
        return [row[column] if type(row[column]) is Text else protected(row[column]) for column in self.columns]
