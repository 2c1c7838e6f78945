"""Far tails, faint probabilities, and expressions that are dear to split."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from tests.conftest import in_process
from tests.support.tables import noisy, steps, table, uniform


@pytest.mark.parametrize("exact", [False, True])
def test_quantiles_are_right_in_both_tails(shared_api, exact):
    heads = {"variables": ["k"], "values": {"k": steps(-5, 105)}, "weight": "binomial_pmf(k, 100, 1 / 2)"}
    tails = [Fraction(0), Fraction(1, 2**100), Fraction(101, 2**100), Fraction(102, 2**100), Fraction(1, 10**13)]
    levels = [str(level) for tail in tails for level in (tail, 1 - tail)]
    answer = shared_api.answer("summary", source=heads, quantiles=levels, interval=1, exact=exact)
    assert answer["quantiles"] == [0, 100, 0, 99, 1, 98, 2, 98, 15, 85]
    assert answer["interval"] == [0, 100]


def test_a_quantile_reaches_beyond_doubles(shared_api):
    source = {"variables": ["x"], "rows": [[1, "1e-900"], [2, "1e-500"], [3, 1], [4, "1e-700"]], "normalize": True}
    answer = shared_api.answer("summary", source=source, quantiles=[0, "1e-1000", "1e-600", "1e-400", 1])
    assert answer["quantiles"] == [1, 1, 2, 3, 4]


@pytest.mark.parametrize("seed", range(12))
def test_faint_marginals_keep_their_digits(api, seed):
    rng = random.Random(seed)

    def faint():
        return Fraction(1, 10 ** rng.randint(20, 160))

    first = faint()
    chain = [table("0", yes=str(first), no=str(1 - first))]
    chain += [noisy(str(n), str(rng.randrange(n)), faint(), faint()) for n in range(1, 6)]
    api.store("chain", {"tables": chain})
    cases = [{str(rng.randrange(1, 6)): "yes"} for _ in range(3)]
    batch = api.answer("batch", source="chain", cases=cases)["results"]
    for case, scored in zip(cases, batch, strict=True):
        exact = api.answer("marginals", source="chain", given=case, exact=True)["marginals"]
        wanted = {name: pytest.approx(float(Fraction(row["yes"])), rel=1e-9, abs=1e-305) for name, row in exact.items()}
        stored, inline = (api.answer("marginals", source=source, given=case) for source in ("chain", chain))
        for found in (scored, stored, inline):
            assert {name: row["yes"] for name, row in found["marginals"].items()} == wanted


def test_an_answer_does_not_depend_on_what_was_asked_before(sqlite_url):
    """Compiling a definition plans a sum that a later question plans again, in the order that the network keeps."""
    rng = random.Random(0)

    def random_table(number):
        given = [f"v{parent}" for parent in rng.sample(range(number), min(number, 2))]
        rows = [
            [*row, rng.choice([0, 1, 1, 1]) * rng.random()]
            for row in itertools.product(range(3), repeat=len(given) + 1)
        ]
        rows = [[*row, weight + (row[-1] == 0)] for *row, weight in rows]
        return {"given": given, "variables": [f"v{number}"], "rows": rows, "normalize": True}

    model = {"tables": [random_table(number) for number in range(25)], "define": {"S": "v24 + v23 * v22"}}
    with in_process(sqlite_url) as api:
        api.store("model", model)
        first = api.answer("joint", source="model", variables=["S"])
        for size in range(300):  # These crowd the first plans out of the cache.
            api.answer("marginals", source=model["tables"], given={f"v{size % 25}": 0})
        assert api.answer("joint", source="model", variables=["S"]) == first


def dice(count, sides):
    return [uniform(f"D{number}", steps(1, sides)) for number in range(count)]


SUMS = [" + ".join(f"D{number}" for number in three) for three in itertools.combinations(range(5), 3)]


@pytest.mark.parametrize(
    "define",
    [
        {"Best": f"max({', '.join(SUMS)})"},
        {f"S{n}": text for n, text in enumerate(SUMS)} | {"Best": f"max({', '.join(f'S{n}' for n in range(10))})"},
    ],
    ids=["at once", "by way of other definitions"],
)
def test_the_best_three_of_five_dice(shared_api, define):
    totals = [sum(sorted(roll)[2:]) for roll in itertools.product(range(1, 10), repeat=5)]
    answer = shared_api.answer("summary", source=dice(5, 9), define=define, variable="Best")
    assert answer["mean"] == pytest.approx(np.mean(totals), rel=1e-12)


def test_definitions_with_far_more_combinations_than_outcomes(shared_api):
    define = {"P": "D0 * D1 + D2", "Q": "D0 / D1 - D2", "R": "max(D0, D1) * D2"}
    rolls = list(itertools.product(range(1, 41), repeat=3))
    results = {(a * b + c, Fraction(a, b) - c, max(a, b) * c) for a, b, c in rolls}
    answer = shared_api.answer("joint", source=dice(3, 40), define=define, variables=[*define])
    assert len(answer["distribution"]["rows"]) == len(results)


def test_a_ratio_with_more_values_than_an_answer_may_list_is_summarized(shared_api):
    grid, hits = steps(0, 0.38, 0.0002), {"A": 30, "B": 41}
    source = [{"variables": [x], "values": {x: grid}, "weight": f"binomial_pmf({hits[x]}, 300, {x})"} for x in hits]
    body = {"source": source, "define": {"Lift": "B / A - 1"}}
    points = np.arange(1, 1901) / 5000
    a, b = (stats.binom.pmf(count, 300, points) for count in hits.values())
    wanted = np.average(points, weights=b) * np.average(1 / points, weights=a) - 1
    assert shared_api.answer("summary", **body, variable="Lift")["mean"] == pytest.approx(wanted, rel=1e-9)
    shared_api.ask("marginals", **body).refused("too-large", "MAX_ENTRIES")


def test_long_fractions_that_share_a_double_stay_apart(shared_api):
    answer = shared_api.answer(
        "probability", source=dice(1, 40), define={"X": "1 / (1e6 + D0)"}, event="X > 1 / 1000011"
    )
    assert answer["probability"] == pytest.approx(10 / 40)
    body = {"source": dice(1, 3), "define": {"X": "1 / (3e30 + D0)"}}
    shared_api.ask("joint", **body).refused("bad-expression", "too close")
