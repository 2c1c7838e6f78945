"""Decisions and utilities as a request describes them, and building them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from service.base.problems import within
from service.probability.networks.decisions import Decision, Utility, UtilityExpression, UtilityRows
from service.probability.tables.frame import check_names
from service.probability.values.domains import listed_domain


@dataclass(frozen=True, kw_only=True)
class DecisionSpec:
    variable: str
    values: Sequence[Any]
    knowing: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class UtilitySpec:
    rows: Sequence[Any]
    given: Sequence[str] = ()
    name: str = ""


@dataclass(frozen=True, kw_only=True)
class DiagramSpec:
    """What a model, or a question, may have beside its tables."""

    decisions: Sequence[DecisionSpec] = ()
    utilities: Sequence[UtilitySpec | str] = ()

    def build_decisions(self) -> list[Decision]:
        decisions = []
        for position, spec in enumerate(self.decisions):
            place = "decisions", position
            with within(*place, "knowing"):
                check_names(spec.knowing, [spec.variable])
            with within(*place, "values"):
                domain = listed_domain(spec.variable, spec.values)
            decisions.append(Decision(spec.variable, domain, tuple(spec.knowing), place))
        return decisions

    def build_utilities(self) -> list[Utility]:
        return [_utility(spec, "utilities", position) for position, spec in enumerate(self.utilities)]


def _utility(spec: UtilitySpec | str, *place: str | int) -> Utility:
    if isinstance(spec, str):
        with within(*place):
            return UtilityExpression.of(spec, place)
    with within(*place, "rows"):
        return UtilityRows.of(spec.given, spec.rows, spec.name, place)
