"""Reading a value that its variable lacks as a gap, and saying so."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from service.base.problems import quoted
from service.probability.values.domains import Domain
from service.probability.values.scalars import NUMBER_TYPES, read_value, shown

MOST_VALUES_NAMED = 8
MOST_NOTES = 20
_VALUE_TYPES = {str, bool, *NUMBER_TYPES}


class Skipped:
    """The unknown values that one request has passed over."""

    def __init__(self) -> None:
        self._values: dict[str, dict[str, None]] = defaultdict(dict)  # By variable, as a message shows them.

    def add(self, variable: str, raw: Any) -> None:
        self._values[variable][shown(read_value(raw))] = None

    def without_unknown(self, event: Any, domains: Mapping[str, Domain]) -> Any:
        """What is malformed stays, for its reader to refuse. A list that has an unknown value goes whole."""
        if type(event) is not dict:
            return event
        return {
            name: raw for name, raw in event.items() if name not in domains or self._keeps(name, raw, domains[name])
        }

    def _keeps(self, variable: str, observed: Any, domain: Domain) -> bool:
        values = observed if type(observed) is list else [observed]
        unknown = [raw for raw in values if type(raw) in _VALUE_TYPES and domain.find(raw) is None]
        for raw in unknown:
            self.add(variable, raw)
        return not unknown

    def notes(self) -> list[str]:
        notes = [_note(variable, list(values)) for variable, values in self._values.items()]
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"Unknown values of {len(notes) - MOST_NOTES:,} more variables were skipped."]
        return notes


def _note(variable: str, values: list[str]) -> str:
    named = ", ".join(values[:MOST_VALUES_NAMED])
    if len(values) > MOST_VALUES_NAMED:
        named += f" and {len(values) - MOST_VALUES_NAMED:,} more"
    return f"Values that {quoted(variable)} lacks were skipped: {named}."
