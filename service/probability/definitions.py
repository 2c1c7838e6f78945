"""Variables that are made from expressions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from service.probability.arrays import Array, ranked
from service.probability.engine.factors import Axis, Node
from service.probability.engine.inference import Engine
from service.probability.expressions.terms import Kind, Term
from service.probability.limits import budget
from service.probability.numbers import NOISE, SMALLEST
from service.probability.problems import Problem, quoted, within
from service.probability.sources import Definition
from service.probability.values import ComputedDomain, Domain, spelling
from service.probability.variables import Column, Origins, Variable

BYTES_PER_VALUE = 64  # Its number and its code, before and after pruning, and its probability.


@dataclass(frozen=True, eq=False, kw_only=True)
class Defined(Variable):
    """Where it is undefined or impossible its code is 0, and it has a hazard or no probability."""

    result: Column  # Over the axes that it was worked out on.
    home: Column  # The same over its own axis.
    unpruned: "Defined | None" = None

    @property
    def whole(self) -> Variable:
        return self.unpruned or self

    @property
    def column(self) -> Column:
        return self.home

    @property
    def formula(self) -> Column:
        return self.result

    @property
    def origins(self) -> Origins | None:
        return self.home.origins

    def code_of(self, value: Any) -> int | None:
        """A text that the expression mentions is no mistake, even if it never comes out."""
        is_mentioned = type(value) is str and value in self.home.term.texts
        return self.domain.find(value) if is_mentioned else super().code_of(value)

    def among(self, values: Sequence[Any]) -> Column:
        truths = Term.of_truths(self.whole.mask(values))
        return replace(self.home, term=truths.after(self.home.term))


def defined(definition: Definition, result: Column, engine: Engine) -> Defined:
    """Over one axis it is only another column. Over several, its distinct values get an axis."""
    with within(*definition.place):
        home = result.collapsed() if len(result.axes) > 1 else result
        axis = home.axes[0] if home.axes else Axis(1)
        budget().keep(BYTES_PER_VALUE * axis.size, "The definition", "Use fewer values, or fewer definitions.")
        values, codes = home.term.distinct(home.shape)
    hazards = home.hazards(f"The definition of {quoted(definition.name)}", definition.place)
    count = int(np.broadcast_to(values.kinds <= Kind.TEXT, values.shape).sum())  # The undefined come last.
    if not count:
        engine.check(hazards)
    with within(*definition.place):
        domain = _listable(values[:count].domain(), definition.name)
    is_own = home is not result and count == axis.size
    node = home.nodes[0] if len(home.nodes) == 1 else Node((), home.nodes)
    own_codes = None if is_own else np.where(codes < count, codes, 0)
    return Defined(definition.name, domain, axis, node, own_codes, hazards, result=result, home=home)


def _listable(domain: Domain, name: str) -> Domain:
    """Refuses values that would be written as one."""
    written: Sequence[Any]
    if domain.numeric:
        floats = domain.floats  # Ascending, so only neighbours can be too close.
        close = np.flatnonzero(np.isclose(floats[1:], floats[:-1], rtol=2 * NOISE, atol=SMALLEST))
        written = domain.decode(np.union1d(close, close + 1)) if len(close) else []
    else:
        written = list(map(spelling, domain.values))
    if len(set(written)) < len(written):
        cause = "too close together to write apart. Round it" if domain.numeric else "written alike"
        raise Problem("bad-expression", f"{quoted(name)} has two values that are {cause}.")
    return domain


def pruned(variable: Defined, possible: Array, engine: Engine) -> Defined:
    """Without the values that no outcome has. Splitting invents some, as in (X + 1) - X."""
    positions = variable.positions()
    listed = positions[possible & (variable.home.term.kinds <= Kind.TEXT)]
    if not len(listed):
        engine.check(variable.hazards)
    kept = listed[ranked(listed)[0]]
    old = variable.domain
    if len(kept) == len(old):
        return variable
    domain = ComputedDomain(old.numbers[kept]) if old.numeric else Domain(old.decode(kept))
    codes = np.zeros(len(old), np.intp)
    codes[kept] = np.arange(len(kept))
    return replace(variable, domain=domain, codes=codes[positions], unpruned=variable)
