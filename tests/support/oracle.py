"""The reference: list every outcome, in fractions. And random sources and expressions to try against it."""

import itertools
import json
import math
import operator
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

DOMAINS = [
    [0, 1],
    [2, 1, 3],
    ["yes", "no"],
    ["a", "b", "c"],
    [0.1, 0.3, -0.2],
    [True, False],
    [7],
    ["only"],
    [-1, 0, 2, 5],
]


def exactly(value):
    return Fraction(repr(value)) if type(value) is float else value


def as_json(value):
    return (int(value) if value.denominator == 1 else float(value)) if isinstance(value, Fraction) else value


def key(value):
    """As marginals key it."""
    return value if isinstance(value, str) else json.dumps(as_json(value))


@dataclass
class Expression:
    text: str
    at: object  # Its value at an outcome. Raises ZeroDivisionError where it is undefined.


def world_of(tables, define=None):
    """Each outcome of positive probability, as a dict, with that probability."""
    world, waiting = [({}, Fraction(1))], list(tables)
    while waiting:
        table = next(table for table in waiting if set(table.get("given", ())) <= world[0][0].keys())
        waiting.remove(table)
        given = table.get("given", [])
        world = [
            (
                outcome | dict(zip(table["variables"], map(exactly, row[len(given) : -1]), strict=True)),
                p * Fraction(row[-1]),
            )
            for outcome, p in world
            for row in table["rows"]
            if Fraction(row[-1]) and [outcome[name] for name in given] == list(map(exactly, row[: len(given)]))
        ]
    for name, expression in (define or {}).items():
        world = [(outcome | {name: expression.at(outcome)}, p) for outcome, p in world]
    return world


def drawn_world(tables, domains, define, draws):
    """As `world_of`, with an array for each probability: one for each draw of the tables that have counts."""
    random, entries, listed = np.random.default_rng(0), [], []
    for table in tables:
        names = [*table.get("given", ()), *table["variables"]]
        if "counts" in table:
            chances = _drawn_table(table, domains, random, draws)
        else:
            chances = {tuple(row[:-1]): float(Fraction(row[-1])) for row in table["rows"] if Fraction(row[-1])}
        entries.append((names, {tuple(map(exactly, cell)): p for cell, p in chances.items()}))
        listed.append(table | {"rows": [[*cell, 1] for cell in chances]})
    return [
        (outcome, math.prod(chances[tuple(outcome[name] for name in names)] for names, chances in entries))
        for outcome, _ in world_of(listed, define)
    ]


def _drawn_table(table, domains, random, draws):
    counts, chances = {tuple(row[:-1]): row[-1] for row in table["counts"]}, {}
    outcomes = list(itertools.product(*(domains[name] for name in table["variables"])))
    for given in itertools.product(*(domains[name] for name in table["given"])):
        cells = [given + outcome for outcome in outcomes]
        shapes = [counts.get(cell, 0) + (table["smoothing"] or 1 / len(cells)) for cell in cells]
        gammas = random.standard_gamma(shapes, (draws, len(cells))).T
        chances |= zip(cells, gammas / gammas.sum(axis=0), strict=True)
    return chances


def total(world):
    return sum((p for _, p in world), Fraction(0))


def where(world, event):
    return [(outcome, p) for outcome, p in world if event.at(outcome)]


def distribution(world, names):
    """Normalized, and keyed by a tuple of keys."""
    sums, whole = defaultdict(Fraction), total(world)
    for outcome, p in world:
        sums[tuple(key(outcome[name]) for name in names)] += p / whole
    return {values: p for values, p in sums.items() if p}


def random_weights(rng, count):
    """With zeros, and often certain."""
    weights = [rng.choice([0, 1, 1, 2, 3, 7]) for _ in range(count)]
    if rng.random() < 0.15 or not any(weights):
        weights = [0] * count
        weights[rng.randrange(count)] = 1
    return [Fraction(weight, sum(weights)) for weight in weights]


def random_table(rng, given, variables, domains):
    outcomes = list(itertools.product(*(domains[name] for name in variables)))
    rows = [
        [*condition, *outcome, str(p)]
        for condition in itertools.product(*(domains[name] for name in given))
        for outcome, p in zip(outcomes, random_weights(rng, len(outcomes)), strict=True)
        if p or rng.random() < 0.3
    ]
    rng.shuffle(rows)
    return {"given": given, "variables": variables, "values": {name: domains[name] for name in variables}, "rows": rows}


def random_source(rng, most=6):
    """Tables in any order, of one to three variables each, some of them disconnected; and each variable's values."""
    domains, tables = {}, []
    while len(domains) < most and (not tables or rng.random() < 0.85):
        given = rng.sample(list(domains), min(len(domains), rng.choice([0, 1, 1, 2, 3])))
        variables = [f"V{len(domains) + n}" for n in range(rng.choice([1, 1, 1, 1, 2, 3]))]
        domains |= {name: rng.choice(DOMAINS) for name in variables}
        tables.append(random_table(rng, given, variables, domains))
    rng.shuffle(tables)
    return tables, domains


def _combined(template, function, *parts):
    return Expression(
        template.format(*(part.text for part in parts)), lambda o: function(*(part.at(o) for part in parts))
    )


def _constant(value):
    return Expression(f"({json.dumps(value)})", lambda _: exactly(value))


def _name(name):
    return Expression(name, operator.itemgetter(name))


NUMERIC = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({} * {})": operator.mul,
    "({} / {})": lambda a, b: Fraction(a) / b,
    "({} // {})": operator.floordiv,
    "({} % {})": operator.mod,
    "min({}, {})": min,
    "max({}, {})": max,
    "({} + {} - {})": lambda a, b, c: a + b - c,
    "abs({})": abs,
    "(-{})": operator.neg,
    "({} ** 2)": lambda a: a**2,
    "({} ** -1)": lambda a: 1 / Fraction(a),
    "floor({})": math.floor,
    "ceil({})": math.ceil,
    "round({})": lambda a: math.floor(abs(a) + Fraction(1, 2)) * (1 if a > 0 else -1),
}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def _chosen(condition, then, otherwise):
    text = f"({then.text} if {condition.text} else {otherwise.text})"
    return Expression(text, lambda o: then.at(o) if condition.at(o) else otherwise.at(o))


def random_number(rng, domains, depth=2):
    numeric = [name for name, values in domains.items() if type(values[0]) in (int, float)]
    roll = rng.random()
    if depth <= 0 or roll < 0.15:
        return (
            _name(rng.choice(numeric))
            if numeric and rng.random() < 0.8
            else _constant(rng.choice([0, 1, 2, -3, 0.1, 0.5]))
        )
    if roll < 0.25:
        return _combined("({} + 0)", int, random_event(rng, domains, depth - 1))
    if roll < 0.35:
        return _chosen(random_event(rng, domains, depth - 1), *(random_number(rng, domains, depth - 1) for _ in "ab"))
    template = rng.choice(list(NUMERIC))
    return _combined(
        template, NUMERIC[template], *(random_number(rng, domains, depth - 1) for _ in range(template.count("{}")))
    )


def random_event(rng, domains, depth=2):
    roll = rng.random()
    if depth <= 0 or roll < 0.25:
        name = rng.choice(list(domains))
        values = rng.sample(domains[name], rng.randint(1, min(2, len(domains[name]))))
        text = f"{name} == {json.dumps(values[0])}" if len(values) == 1 else f"{name} in {json.dumps(values)}"
        return Expression(f"({text})", lambda o: o[name] in list(map(exactly, values)))
    if roll < 0.55:
        sign = rng.choice(list(RELATIONS))
        return _combined(
            f"({{}} {sign} {{}})", RELATIONS[sign], *(random_number(rng, domains, depth - 1) for _ in "ab")
        )
    if roll < 0.6:
        return _combined(
            "({} not in [0, 0.3, 2])",
            lambda a: a not in (0, Fraction(3, 10), 2),
            random_number(rng, domains, depth - 1),
        )
    a, b = (random_event(rng, domains, depth - 1) for _ in "ab")
    if roll < 0.7:
        return _combined("(not {})", operator.not_, a)
    if roll < 0.85:
        return Expression(f"({a.text} and {b.text})", lambda o: a.at(o) and b.at(o))
    return Expression(f"({a.text} or {b.text})", lambda o: a.at(o) or b.at(o))


def random_observation(rng, domains):
    names = rng.sample(list(domains), rng.randint(0, min(2, len(domains))))
    chosen = {name: rng.sample(domains[name], rng.choice([1, 1, 1, min(2, len(domains[name]))])) for name in names}
    return observation(chosen)


def observation(chosen):
    """An event as an object, from the values that each variable may have."""
    written = {name: values[0] if len(values) == 1 else values for name, values in chosen.items()}
    return Expression(written, lambda o: all(o[name] in list(map(exactly, values)) for name, values in chosen.items()))


def random_definition(rng, domains):
    roll = rng.random()
    if roll < 0.2:
        return _chosen(random_event(rng, domains, 1), _constant("low"), _constant("high"))
    return random_event(rng, domains) if roll < 0.4 else random_number(rng, domains)
