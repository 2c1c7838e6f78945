"""How an answer moves with one entry of a table, the rest of its distribution keeping their proportions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from service.base.limits import budget
from service.base.problems import invalid, listed, quoted, unknown_variable, within
from service.probability.engine.backward import add_backward_pass
from service.probability.engine.contraction import Contraction
from service.probability.engine.factors import aligned
from service.probability.networks.events import CompiledEvent, Event, event_tree, truth_column
from service.probability.networks.network import Network
from service.probability.networks.sources import replaced
from service.probability.questions.answers import CurveAnswer, Derivative, RankingAnswer
from service.probability.questions.basics import probability_of
from service.probability.questions.situation import Situation
from service.probability.tables.compiling import CompiledTable
from service.probability.tables.frame import Frame
from service.probability.tables.rows import distinct_rows
from service.probability.tables.table import Table
from service.probability.values.arrays import Array
from service.probability.values.notation import write_cells, write_numbers
from service.probability.values.numbers import ONE, ONE_RUN, ZERO, Numbers, Rational, choose
from service.probability.values.scalars import spelling


@dataclass(frozen=True)
class Parameter:
    """One entry. For a table of several variables, `variable` and `value` are lists."""

    variable: str | Sequence[str]
    value: Any
    given: Mapping[str, Any]


def curve(
    situation_in: Callable[[Network], Situation],
    network: Network,
    event: Event,
    parameter: Parameter,
    at: Sequence[Fraction],
) -> CurveAnswer:
    """Both probabilities are linear in the entry, so its two extremes settle them."""
    with within("parameter"):
        table, codes = _entry(network, parameter)
    if network.outgrown:
        as_it_stands = situation_in(network)
        as_it_stands.refuse_outgrown(_indicator(as_it_stands, event).nodes)
    ends = []
    for extreme in _extremes(table, codes):
        situation = situation_in(Network(replaced(network.parts, [extreme])))
        indicator = _indicator(situation, event)
        joint = situation.network.engine.joint((indicator.axis,), indicator.nodes, situation.evidence, situation.exact)
        joint = joint * situation.evidence.scale
        ends.append((joint[1:], joint.total()))
    (b, d), (top, bottom) = ends
    if not (d + bottom).signs().any():
        raise situation_in(network).impossible()
    # A common factor cancels, and keeps the coefficients from underflowing with the evidence.
    unit = ONE if situation.exact or abs((d + bottom).logs().item()) < 600 else d + bottom
    coefficients = {"a": top - b, "b": b, "c": bottom - d, "d": d}
    points = []
    budget().spend(200_000 * len(at), 0, "The curve", "Ask for fewer points.")
    for p in at:
        present, absent = Rational.of(p), Rational.of(1 - p)
        total = bottom * present + d * absent
        share = situation.write((top * present + b * absent).share_of(total)) if total.signs().any() else None
        points.append([situation.write(present), share])
    return {
        "coefficients": {name: situation.write(value / unit) for name, value in coefficients.items()},
        "curve": points,
    }


def _indicator(situation: Situation, event: Event) -> CompiledEvent:
    network = situation.network
    with within("event"):
        indicator = CompiledEvent.binary(truth_column(event_tree(event, network.variables), network.variables))
        network.engine.check(indicator.hazards, situation.evidence)
    return indicator


def _entry(network: Network, parameter: Parameter) -> tuple[Table, list[int]]:
    several = not isinstance(parameter.variable, str)
    names = list(parameter.variable) if several else [str(parameter.variable)]
    values = parameter.value if several else [parameter.value]
    network.variable(names[0], "variable")
    if names[0] not in network.tables:
        raise invalid(f"{quoted(names[0])} is defined by an expression, so it has no table.", "variable")
    table = network.tables[names[0]].table
    if sorted(names) != sorted(table.variables) or not isinstance(values, list) or len(values) != len(names):
        raise invalid(
            f"An entry of this table has a value for each of {listed(table.variables)}. List them all.", "variable"
        )
    for name in parameter.given:
        if name not in table.given:
            raise unknown_variable(name, table.given, "given", name)
    if missing := [name for name in table.given if name not in parameter.given]:
        raise invalid(f"The entry needs a given value for {listed(missing)}.", "given")
    chosen = {**parameter.given, **dict(zip(names, values, strict=True))}
    codes = []
    for name, domain in zip(table.frame.names, table.frame.domains, strict=True):
        with within("given", name) if name in table.given else within("value"):
            codes.append(domain.code(name, chosen[name]))
    if table.frame.width == 1:
        raise invalid(f"{quoted(names[0])} has a single value, so its probability cannot vary.", "variable")
    return table, codes


def _extremes(table: Table, entry: Sequence[int]) -> list[Table]:
    """The table with the entry at 0, and at 1."""
    frame, first = table.frame, len(table.given)
    columns = frame.codes()
    agrees = [column == code for column, code in zip(columns, entry, strict=True)]
    in_group = np.all([np.ones(len(frame), bool), *agrees[:first]], 0)
    others = np.flatnonzero(in_group & ~np.all(agrees, 0) & (table.probabilities.signs() > 0))

    def with_group(codes: Sequence[Array], weights: Numbers) -> Table:
        kept = np.flatnonzero(~in_group)
        joined = [np.concatenate((column[kept], new)) for column, new in zip(columns, codes, strict=True)]
        new_frame, holders, _ = distinct_rows(frame.given, frame.variables, frame.domains, joined)
        is_new = holders >= len(kept)
        old = table.probabilities[np.append(kept, 0)[np.minimum(holders, len(kept))]]
        new = weights.normalized(ONE_RUN)[np.maximum(holders - len(kept), 0)]
        return replace(table, frame=new_frame, probabilities=choose(is_new, new, old))

    if len(others):
        at_zero = with_group([column[others] for column in columns], table.probabilities[others])
    else:
        budget().allow_entries(frame.width, "The entry's distribution")
        outcomes = Frame((), frame.variables, frame.domains[first:]).codes()
        rest = np.flatnonzero(np.any([column != code for column, code in zip(outcomes, entry[first:], strict=True)], 0))
        codes = [*(np.full(len(rest), code) for code in entry[:first]), *(column[rest] for column in outcomes)]
        at_zero = with_group(codes, ONE.spread(rest.shape))
    return [at_zero, with_group([np.array([code]) for code in entry], ONE)]


def ranking(situation_in: Callable[[Network], Situation], network: Network, event: Event, top: int) -> RankingAnswer:
    """Every entry's derivative, from one backward pass."""
    if any(compiled.rows for compiled in network.tables.values()):
        # An outcome with no row is an entry too.
        network = Network([part if part.is_definition else _completed(part.as_table()) for part in network.parts])
    situation = situation_in(network)
    indicator = _indicator(situation, event)
    answer = probability_of(situation, indicator)
    keep = (indicator.axis,)
    contraction = Contraction(indicator.nodes, situation.evidence.unsliced(), keep)
    leaf_of = {factor: slot for slot, factor in enumerate(contraction.factors)}
    tables = {p: _completed(p.table) for p in dict.fromkeys(network.tables.values()) if p.table.frame.width > 1}
    involved = [compiled for compiled in tables if compiled.factor in leaf_of]
    plan = add_backward_pass(
        network.engine.plan(contraction, keep).copy(), leaves=[leaf_of[p.factor] for p in involved]
    )
    slots, arithmetic = contraction.solve(plan, situation.exact)
    joint = contraction.numbers(slots[plan.results[0]], arithmetic)
    total = joint.total()
    fails, holds = joint[:1] / (total * total), joint[1:] / (total * total)
    derivatives: dict[Table, Numbers] = {table: ZERO.spread([len(table.frame)]) for table in tables.values()}
    for compiled, slot in zip(involved, plan.results[1:], strict=True):
        factor, table = compiled.factor, tables[compiled]
        outside = aligned(np.asarray(slots[slot]), plan.scopes[slot], keep + factor.scope)
        rest = contraction.numbers(np.broadcast_to(outside, (2, *factor.shape)).reshape(2, -1), arithmetic, factor)
        without, with_event = (_by_entry(compiled, rest[n]) for n in (0, 1))
        slopes = with_event * fails - without * holds  # The quotient rule, for P(event, given) / P(given).
        derivatives[table] = _covaried(table.numbers(situation.exact), slopes, table.frame.width)
    has_gaps = any(compiled.has_gaps for compiled in network.tables.values())
    if has_gaps:
        answer["notes"] = ["Entries of 0 and 1 are left out: moving one could reach a value that a table lacks."]
    return {"parameters": _steepest(derivatives, top, situation.exact, has_gaps), **answer}


def _completed(table: Table) -> Table:
    frame = table.frame
    if frame.listed is None:
        return table
    budget().allow_entries(math.prod(frame.sizes), f"With its zeros, {table.title}", "Name one parameter.")
    complete = replace(frame, listed=None)
    complete.charge()
    return replace(table, frame=complete, probabilities=table.dense())


def _by_entry(compiled: CompiledTable, by_factor: Numbers) -> Numbers:
    """From the factor's layout, which follows the parents' values, to the table's own."""
    frame = compiled.table.frame
    if compiled.groups is None:
        return by_factor
    entries = compiled.groups[:, None] * frame.width + np.arange(frame.width)
    return by_factor.group_sums(entries.ravel(), math.prod(frame.sizes))


def _covaried(entries: Numbers, slopes: Numbers, width: int) -> Numbers:
    """From the slope along each entry alone, to that with the rest of its distribution making room."""
    groups = np.arange(len(entries)) // width
    is_largest = np.arange(len(entries)) % width == entries.logs().reshape(-1, width).argmax(1)[groups]

    def sums(terms: Numbers) -> Numbers:
        return terms.signed_group_sums(groups, len(entries) // width)[groups]

    def of_others(terms: Numbers) -> Numbers:
        """Subtracting an entry near 1 from its distribution's total would lose the others' digits."""
        return choose(is_largest, sums(terms.masked(~is_largest)), sums(terms) - terms)

    room = of_others(entries)
    is_certain = room.signs() == 0
    shared = of_others(entries * slopes) / choose(is_certain, ONE, room)
    if is_certain.any():
        shared = choose(is_certain, of_others(slopes) / Rational.of(width - 1), shared)
    return slopes - shared


def _is_uncertain(table: Table) -> Array:
    is_positive = table.probabilities.signs().reshape(-1, table.frame.width) > 0
    return (is_positive & (is_positive.sum(1, keepdims=True) > 1)).ravel()


def _steepest(derivatives: Mapping[Table, Numbers], top: int, exact: bool, uncertain_only: bool) -> list[Derivative]:
    tables = list(derivatives)
    logs = [derivatives[table].logs() for table in tables]
    starts = np.cumsum([0, *map(len, logs)])
    order = np.argsort(-np.concatenate([*logs, []]), kind="stable")
    if uncertain_only and tables:
        order = order[np.concatenate(list(map(_is_uncertain, tables)))[order]]
    order = order[:top]
    budget().spend(30_000 * len(order), 0, "The answer", "Lower top.")
    parameters: list[Derivative] = []
    for position, entry in zip((np.searchsorted(starts, order, "right") - 1).tolist(), order.tolist(), strict=True):
        table, row = tables[position], entry - int(starts[position])
        values = table.frame.values_at(row)
        budget().retain(1000 + 6 * sum(len(spelling(value)) for value in values), "The answer", "Lower top.")
        given, own = values[: len(table.given)], values[len(table.given) :]
        parameters.append(
            {
                "variable": table.variables[0] if len(own) == 1 else table.variables,
                "value": own[0] if len(own) == 1 else own,
                "given": dict(zip(table.given, given, strict=True)),
                "probability": write_cells(table.numbers(exact)[row : row + 1], exact)[0],
                "derivative": write_numbers(derivatives[table][row : row + 1], exact)[0],
            }
        )
    return parameters
