"""What a network needs to know of each of its parts, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from service.base.problems import Place, Problem, quoted, suggestion
from service.probability.engine.factors import Node
from service.probability.engine.inference import Engine
from service.probability.expressions.variables import Variable
from service.probability.values.domains import Domain

if TYPE_CHECKING:
    from service.probability.tables.compiling import CompiledTable
    from service.probability.tables.table import Table


class CompiledPart(NamedTuple):
    node: Node
    variables: Sequence[Variable]
    table: "CompiledTable | None" = None  # It has one if the part has entries, which sensitivity can vary.


class Part(ABC):
    """It gives some variables a distribution for each combination of the `given` ones."""

    is_definition: ClassVar[bool] = False  # Every other kind counts as a table, and is drawn and listed as one.
    inexact: bool = False  # Its numbers were rounded from irrational ones, so `exact` is refused.
    notes: tuple[str, ...] = ()  # What was done to the input. They are not content, and are not stored.
    place: Place = ()  # Where in the request a problem with it should point, beyond the source as a whole.

    @property
    @abstractmethod
    def given(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]: ...

    @abstractmethod
    def renamed(self, names: Mapping[str, str]) -> Self: ...

    @abstractmethod
    def compile(self, variables: Mapping[str, Variable], engine: Engine) -> CompiledPart:
        """Its factors and variables. All that it is given is among `variables` by now."""

    @abstractmethod
    def as_table(self) -> "Table":
        """Its rows, for a question or a file that needs them. A kind that has none refuses by name."""

    @abstractmethod
    def footprint(self) -> int:
        """About how many bytes it takes in a cache, with what it works out as it is used."""

    def domain_of(self, name: str) -> Domain | None:
        """The values that it lists for one of its names, if it lists any."""
        return None

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"the table of {', '.join(map(quoted, self.variables[:5]))}"

    def lacks_parent(self, name: str, known: Iterable[str]) -> Problem:
        detail = f"No table defines {quoted(name)}, which {self.title} is given. {suggestion(name, known)}"
        return Problem("incompatible-tables", detail)
