"""Sources: tables and definitions that are to be multiplied, before they are checked and compiled."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from service.probability.expressions.syntax import Tree, parse
from service.probability.limits import budget
from service.probability.problems import Place, Problem, listed, quoted, unknown_variable, within
from service.probability.tables.table import Table


@dataclass(frozen=True, eq=False)
class Definition:
    """A variable made from an expression. `place` is where the request wrote it, if it did."""

    name: str
    tree: Tree
    place: Place = ()

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.name,)

    @property
    def given(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.tree.names()))

    def renamed(self, names: Mapping[str, str]) -> "Definition":
        return Definition(names.get(self.name, self.name), self.tree.renamed(names))


Part = Table | Definition


@dataclass(frozen=True)
class Reference:
    """A stored name as a source names it, perhaps at one revision, perhaps with its variables renamed."""

    name: str
    revision: int | None = None
    rename: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return self.name if self.revision is None else f"{self.name}@{self.revision}"


@dataclass(frozen=True, eq=False)
class Model:
    """A Bayesian network as it was written: tables, inline or by name, and definitions."""

    tables: Sequence[Table | Reference]
    define: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    description: str = ""
    own_notes: tuple[str, ...] = ()  # They are about the input as a whole. They are not content, and are not stored.
    expected: Mapping[str, int] | None = None  # The revisions that its writer takes it to hold. They are not stored.

    @property
    def notes(self) -> list[str]:
        return [*self.own_notes, *notes_of(self.tables)]


def notes_of(entries: Iterable[object], most: int = 20) -> list[str]:
    notes = [note for entry in entries if isinstance(entry, Table) for note in entry.notes]
    return notes if len(notes) <= most else [*notes[:most], f"There are {len(notes) - most:,} more notes like these."]


def definitions(define: Mapping[str, str], placed: bool = True) -> list[Definition]:
    """`placed` ones are in the request, so a problem can point at them."""
    budget().allow("max_tables", len(define), "There are {} definitions")
    parsed = []
    for name, text in define.items():
        with within("define", name):
            parsed.append(Definition(name, parse(text), ("define", name) if placed else ()))
    return parsed


def allow_parts(parts: Sequence[Part]) -> None:
    account = budget()
    if len(parts) > account.limits.max_tables:
        tables = sum(isinstance(part, Table) for part in parts)
        account.allow("max_tables", max(tables, len(parts) - tables), "The source has {} tables")


def renamed(parts: Sequence[Part], rename: Mapping[str, str]) -> Sequence[Part]:
    if not rename:
        return parts
    known = dict.fromkeys(name for part in parts for name in (*part.given, *part.variables))
    for name in rename:
        if name not in known:
            raise unknown_variable(name, known, "rename", name)
    return [part.renamed(rename) for part in parts]


def replaced(parts: Sequence[Part], tables: Sequence[Table]) -> list[Part]:
    """With each table in the place of those that define the same variables."""
    known = dict.fromkeys(name for part in parts for name in part.variables)
    stand_in: dict[str, Table] = {}
    for position, table in enumerate(tables):
        for name in table.variables:
            if name not in known:
                raise unknown_variable(name, known, position)
            if name in stand_in:
                raise Problem("incompatible-tables", f"Two tables stand in for {quoted(name)}.", position)
            stand_in[name] = table
    result: list[Part] = []
    placed: set[Table] = set()
    for part in parts:
        left = [name for name in part.variables if name not in stand_in]
        if len(left) == len(part.variables):
            result.append(part)
            continue
        if left:
            detail = f"{listed(part.variables)} share a table, so {listed(left)} must be replaced along with the rest."
            raise Problem("incompatible-tables", detail)
        new = [table for table in dict.fromkeys(map(stand_in.__getitem__, part.variables)) if table not in placed]
        placed.update(new)
        result += new
    return result
