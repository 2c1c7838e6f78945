"""Every endpoint, on a small input, a large one and one ten times that, on both databases."""

import random
from contextlib import ExitStack

from benchmarks import networks
from benchmarks.timing import Connection, bayesd, figure, in_turns, markdown, ms
from tests.support.postgres import Postgres, programs
from tests.support.tables import steps, uniform

SIZES = {"small": (10, 10), "large": (10_000, 200), "10x": (100_000, 2000)}  # Rows of a table, variables of a network.


def jobs(service, rows, variables):
    """Each job's name and call, and its body for a round. A write's body differs each round, or it would be skipped."""
    rng = random.Random(rows)
    counts = [[f"shop {n // 50}", n % 50, rng.randint(1, 999)] for n in range(rows)]
    sales = {"variables": ["Shop", "Item"], "rows": counts, "normalize": True}
    samples = [round(rng.gauss(0.5, 0.1), 3) for _ in range(rows)]
    grid = uniform("p", steps(1 / rows, 1, 1 / rows))
    bif = networks.generated(variables, 4, 6)
    service.time("PUT /v1/models/net?format=bif", bif)
    names, (draw, *draws) = (
        service.ask("POST /v1/sample", {"source": "net", "size": 101, "seed": 0})[f] for f in ("variables", "rows")
    )
    observed = range(1, variables, max(4, variables // 20))
    asked = {"source": "net", "given": {names[n]: draw[n] for n in observed}}
    last, model = names[-2], service.ask("GET /v1/models/net")
    first = service.ask("GET /v1/models/net/tables/v0")

    def changing(body):
        return lambda number: body | {"description": str(number)}

    yield "store rows", "PUT /v1/distributions/sales", changing(sales)
    yield (
        "store a conditional",
        "PUT /v1/conditionals/by-shop",
        changing(sales | {"given": ["Shop"], "variables": ["Item"]}),
    )
    rate = grid | {"weight": "beta_pdf(p, 2, 3)", "normalize": True}
    yield "store a weight", "PUT /v1/distributions/rate", changing(rate)
    yield "store samples", "PUT /v1/distributions/seen", changing({"variables": ["x"], "samples": samples})
    for fit in ("histogram", "kde"):
        yield (
            f"store a {fit}",
            "PUT /v1/distributions/seen",
            changing({"variables": ["x"], "values": {"x": steps(-1, 2, 0.01)}, "samples": samples, "fit": fit}),
        )
    yield "store a model", "PUT /v1/models/copy", changing(model)
    yield "replace a model's table", "PUT /v1/models/copy/tables/v0", changing(first)
    for path, formats in {
        "distributions/sales": ["json", "csv", "xlsx", "svg"],
        "models/net": ["json", "bif", "xmlbif", "net", "xdsl", "svg"],
    }.items():
        kind = "a table" if "sales" in path else "a model"
        for format in formats:
            if (kind, format) == ("a model", "svg") and variables > 200:
                continue  # Past the limit on pictures.
            yield f"read {kind} as {format}", f"GET /v1/{path}?format={format}", None
            if format not in ("json", "svg"):
                yield f"store {kind} from {format}", f"PUT /v1/{path}-file?format={format}", service.answer
    yield "read a model's table", "GET /v1/models/net/tables/v0", None
    yield "list", "GET /v1/distributions", None
    yield "list revisions", "GET /v1/distributions/sales/revisions", None
    yield "prune", "DELETE /v1/distributions/seen/revisions?keep=1", None
    yield "probability, of a table", "POST /v1/probability", lambda n: {"source": "sales", "event": f"Item * 7 > {n}"}
    yield "condition", "POST /v1/condition", {"source": "sales", "given": "Item < 25"}
    yield "joint", "POST /v1/joint", {"source": "sales"}
    yield "joint, exact", "POST /v1/joint", {"source": "sales", "exact": True}
    yield "summary", "POST /v1/summary", {"source": "rate"}
    yield "bayes", "POST /v1/bayes", {"prior": "rate", "observations": [{"likelihood": "p", "times": 7}]}
    yield "update", "POST /v1/distributions/rate/update", {"observations": [{"likelihood": "0.5 + p / 10"}]}
    yield "probability, of a network", "POST /v1/probability", asked | {"event": {last: "s0"}}
    yield (
        "the same with `do`",
        "POST /v1/probability",
        lambda n: asked | {"event": {last: "s0"}, "do": {names[n % (variables // 2)]: draw[n % (variables // 2)]}},
    )
    yield "marginals", "POST /v1/marginals", asked
    yield "most likely", "POST /v1/most-likely", asked
    yield "100 samples", "POST /v1/sample", asked | {"size": 100}
    yield "dependence", "POST /v1/dependence", asked | {"target": last}
    yield "sensitivity, ranked", "POST /v1/sensitivity", asked | {"event": {last: "s0"}}
    yield (
        "sensitivity, a curve",
        "POST /v1/sensitivity",
        asked | {"event": {last: "s0"}, "parameter": {"variable": "v0", "value": "s0"}},
    )
    cases = [{names[n]: draw[n] for n in observed if rng.random() < 0.7} for draw in draws]
    yield "100 cases with gaps", "POST /v1/batch", {"source": "net", "variables": [last], "cases": cases}
    yield "bayes/rule", "POST /v1/bayes/rule", {"prior": 0.01, "likelihood": 0.9, "likelihood_otherwise": 0.05}
    yield "bayes/test", "POST /v1/bayes/test", {"prevalence": 0.01, "sensitivity": 0.9, "specificity": 0.95}


def measure(url):
    times = {}
    for rows, variables in SIZES.values():
        with bayesd(url()) as server:
            service = Connection(server.port)
            for name, call, body in jobs(service, rows, variables):
                make = body if callable(body) else lambda _, body=body: body
                times.setdefault(name, []).extend(
                    in_turns(lambda n, c=call, m=make, s=service: s.time(c, m(n)), seconds=0.2)
                )
    return times


def run():
    with ExitStack() as stack:
        sqlite = measure(lambda: None)
        postgres = measure(stack.enter_context(Postgres(durable=True)).new_database) if programs() else {}
    rows = [
        [
            name,
            *map(ms, times),
            *([f"{figure(times[2] / times[1])}x"] if times[2:] else ["-", "-"]),
            " / ".join(map(ms, postgres.get(name, ()))),
        ]
        for name, times in sqlite.items()
    ]
    return markdown(["ms on SQLite", *SIZES, "growth", "on Postgres"], *rows)
