"""What a request says about a spreadsheet. Each field is the query option of that name."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Options:
    layout: str = "long"
    variables: Sequence[str] = ()
    given: Sequence[str] = ()
    probability: str | None = None
    across: str | None = None
    columns: Sequence[str] = ()
    edges: Sequence[tuple[str, str]] = ()
    target: str | None = None
    keep: Sequence[str] = ()
    ignore: Sequence[str] = ()
    times: str | None = None
    normalize: bool = False
    counts: bool = False
    smoothing: Fraction = Fraction(0)
    rounded: bool = False
    totals: str = "check"
    header: int | None = None
    names: Sequence[str] = ()
    missing: Sequence[str] | None = None
    decimal: str | None = None

    @property
    def has_weights(self) -> bool:
        """Whether the numbers are free of the rule that each distribution totals 1."""
        return self.normalize or self.counts

    @property
    def named(self) -> list[str]:
        """The names that the header should hold."""
        ends = [name for edge in self.edges for name in edge]
        single = filter(None, [self.probability, self.times, self.target])
        return [*ends, *self.given, *self.variables, *self.columns, *self.keep, *self.ignore, *single]
