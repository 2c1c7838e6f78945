"""Each way to be huge is refused by its own limit, by a server that has no memory to try it in."""

import json
import sys
from fractions import Fraction

import pytest

from tests.support.server import Server
from tests.support.tables import COIN, DIE, noisy, steps, table, uniform

CAPPED = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1200 << 20,) * 2); import service.__main__"
JSON = {"Content-Type": "application/json"}
COINS = [table(f"C{n}", yes=0.5, no=0.5) for n in range(40)]
FINE = [uniform(name, steps(1, 100_000)) for name in "AB"]


def lattice(side):
    def cell(x, y):
        parents = [f"{a},{b}" for a, b in ((x - 1, y), (x, y - 1)) if min(a, b) >= 0]
        rows = [[*f"{n:02b}"[2 - len(parents) :], v, 0.5] for n in range(2 ** len(parents)) for v in "01"]
        return {"given": parents, "variables": [f"{x},{y}"], "rows": rows}

    return {"source": [cell(x, y) for x in range(side) for y in range(side)], "event": {f"{side - 1},{side - 1}": "1"}}


def observing(likelihood, prior=DIE, **fields):
    return {"prior": prior, "observations": [likelihood], **fields}


HUGE = {
    "range": ("joint", {"source": uniform("x", steps(0, 1, 1e-12))}, "ENTRIES"),
    "grid": (
        "joint",
        {"source": {"variables": [*"abc"], "values": dict.fromkeys("abc", steps(1, 1000)), "weight": "1"}},
        "ENTRIES",
    ),
    "smoothing": (
        "joint",
        {"source": {"variables": [f"v{n}" for n in range(40)], "samples": [[0] * 40, [1] * 40], "smoothing": 1}},
        "ENTRIES",
    ),
    "exponent": ("joint", {"source": table("x", a=1, b="1e-999999999")}, "EXPONENT"),
    "exponent of a constant": ("probability", {"source": DIE, "event": "Die < 1e999999999"}, "EXPONENT"),
    "exponent of a prior": ("bayes/rule", {"prior": "1e-1000000", "likelihood": 1, "evidence": 1}, "EXPONENT"),
    "digits": ("joint", {"source": table("x", a=1, b="1/" + "7" * 10**6)}, "EXACT_DIGITS"),
    "power": ("probability", {"source": DIE, "event": "9 ** 9 ** 9 > Die"}, "EXACT_DIGITS"),
    "power of a fraction": ("probability", {"source": DIE, "event": "0.1 ** 1e9 > Die"}, "EXPONENT"),
    "long weight": (
        "joint",
        {"source": uniform("x", steps(1, 2 * 10**6)) | {"weight": "sqrt(x)+" * 2400 + "1"}},
        "OPERATIONS",
    ),
    "squaring": (
        "joint",
        {"source": DIE, "define": {"x0": "Die"} | {f"x{n + 1}": f"x{n} * x{n}" for n in range(40)}},
        "EXACT_DIGITS",
    ),
    "exact times": ("bayes", observing({"likelihood": "Die / 7", "times": 10**9}, exact=True), "EXACT_DIGITS"),
    "exact binomial": (
        "bayes",
        observing({"likelihood": "binomial_pmf(5e8, 1e9, Die / 7)"}, exact=True),
        "EXACT_DIGITS",
    ),
    "data": ("bayes", observing({"likelihood": "A * y", "data": {"y": list(range(100_000))}}, FINE[0]), "OPERATIONS"),
    "kernels": (
        "joint",
        {"source": {"variables": ["A"], "values": FINE[0]["values"], "fit": "kde", "samples": list(range(10**5))}},
        "OPERATIONS",
    ),
    "expression": ("probability", {"source": DIE, "event": "Die + " * 4000 + "1 > 0"}, "EXPRESSION_CHARACTERS"),
    "nested expression": ("probability", {"source": DIE, "event": "not " * 4000 + "true"}, "NESTING"),
    "nested chains": (
        "probability",
        {"source": DIE, "event": "0 < (" * 50 + "Die" + ") < 2" * 50},
        "EXPRESSION_CHARACTERS",
    ),
    "event": ("probability", {"source": FINE, "event": "A * B > 7"}, "MEMORY_BYTES"),
    "answer": ("joint", {"source": COINS}, "ENTRIES"),
    "hypotheses": ("bayes", {"prior": COINS, "observations": []}, "ENTRIES"),
    "sample": ("sample", {"source": DIE, "size": 10**9}, "ENTRIES"),
    "wide sample": ("sample", {"source": COINS, "size": 2 * 10**6}, "MEMORY_BYTES"),
    "long values, drawn": ("sample", {"source": uniform("x", ["a" * 5000]), "size": 10**6}, "MEMORY_BYTES"),
    "long values, joined": ("joint", {"source": [FINE[0], uniform("x", ["a" * 50_000])]}, "MEMORY_BYTES"),
    "long values, scored": ("batch", {"source": uniform("x", ["a" * 10**5]), "cases": [{}] * 10_000}, "MEMORY_BYTES"),
    "many grids": ("joint", {"source": [uniform(f"x{n}", steps(1, 2 * 10**6)) for n in range(40)]}, "MEMORY_BYTES"),
    "tables": ("joint", {"source": ["a"] * 10_001}, "TABLES"),
    "cases": ("batch", {"source": COIN, "cases": [{}] * 10_001}, "CASES"),
    "answers to cases": ("batch", {"source": FINE[0], "cases": [{}] * 1000}, "ENTRIES"),
    "treewidth": ("probability", lattice(40), ""),
    "exact chain": (
        "probability",
        {
            "source": [
                COIN,
                *(noisy(f"{n}", f"{n - 1}" if n else "Coin", Fraction(1, 7**99), Fraction(1, 3)) for n in range(300)),
            ],
            "event": {"299": "yes"},
            "exact": True,
        },
        "EXACT_DIGITS",
    ),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Server(f"sqlite:///{tmp_path_factory.mktemp('limits')}/bayesd.db", (sys.executable, "-c", CAPPED)) as server:
        yield server


@pytest.mark.parametrize("way", HUGE)
def test_a_huge_request_is_refused_with_its_size_and_the_limit(capped, way):
    question, body, setting = HUGE[way]
    capped.ask(question, **body).refused("too-large", "the limit is", f"BAYESD_MAX_{setting}", status=422)


@pytest.mark.parametrize("value", ["[" * 100_000 + "]" * 100_000, "9" * 5000, "1e" + "9" * 30, "1e999999999"], ids=len)
def test_huge_json_is_refused(capped, value):
    body = f'{{"source": {json.dumps(DIE)}, "event": {{"Die": {value}}}}}'
    capped.post("/v1/probability", data=body, headers=JSON).refused("too-large", status=422)


def test_a_body_is_refused_by_its_declared_length(capped):
    capped.post("/v1/joint", data=b"{}", headers=JSON | {"Content-Length": str(2**25 + 1)}).refused(
        "too-large", status=413
    )


def test_each_limit_is_a_setting(sqlite_url):
    with Server(sqlite_url, max_entries=200, max_planning_steps=500) as server:
        assert server.answer("summary", source=uniform("x", steps(1, 200)))["mode"] == 1
        server.ask("summary", source=uniform("x", steps(1, 201))).refused("too-large", "201", "200")
        server.ask("probability", **lattice(8)).refused("too-large", "PLANNING_STEPS")
