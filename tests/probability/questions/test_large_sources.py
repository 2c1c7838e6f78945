"""Sources too large to enumerate, with answers known in closed form."""

import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from tests.support.tables import COIN, DIE, copies, noisy, steps, table, uniform

RARE = Fraction(1, 10**10)


def test_the_total_of_100_dice(shared_api):
    shared_api.store("die", DIE)
    ways = np.ones(1, object)
    for _ in range(100):
        ways = np.convolve(ways, np.ones(6, object))
    question = {"source": copies("die", "Die", 100), "define": {"Sum": " + ".join(f"Die{n}" for n in range(100))}}
    rows = shared_api.answer("joint", **question, variables=["Sum"], exact=True)["distribution"]["rows"]
    assert rows == [[100 + n, str(Fraction(count, 6**100))] for n, count in enumerate(ways)]
    draws = shared_api.answer("sample", **question, given={"Sum": 599}, size=50, seed=0)["rows"]
    assert all(sum(row[:100]) == row[100] == 599 for row in draws)
    assert len(shared_api.answer("condition", **question, given={"Sum": 599})["distribution"]["rows"]) == 100


def test_at_least_30_of_40_and_any_of_1000(shared_api):
    shared_api.store("coin", COIN)
    hits = [f"(Coin{n}=='no')" for n in range(1000)]
    answer = shared_api.answer(
        "probability", source=copies("coin", "Coin", 40), event="+".join(hits[:40]) + ">=30", exact=True
    )
    assert Fraction(answer["probability"]) == Fraction(sum(math.comb(40, n) for n in range(30, 41)), 2**40)
    answer = shared_api.answer("probability", source=copies("coin", "Coin", 1000), event=f"not ({'or'.join(hits)})")
    assert answer["log_probability"] == pytest.approx(-1000 * math.log(2))


def test_a_chain_of_5000(shared_api):
    stay = Fraction(9999, 10000)
    links = [noisy(f"X{n}", f"X{n - 1}", stay, 1 - stay) for n in range(1, 5000)]
    shared_api.store("chain", {"tables": [*links, table("X0", yes=0.5, no=0.5)]})
    question = {"source": "chain", "given": {"X4999": "yes"}}
    marginals = shared_api.answer("marginals", **question)["marginals"]
    for n in (0, 2500, 4998):
        assert marginals[f"X{n}"]["yes"] == pytest.approx((1 + 0.9998 ** (4999 - n)) / 2, rel=1e-11)
    assert set(shared_api.answer("most-likely", **question)["outcome"].values()) == {"yes"}


@pytest.fixture(scope="module")
def star(shared_api):
    """The first 1,000 children drive the hypotheses 1e-301 apart, and the others drive them back."""
    children = [noisy(f"W{n}", "H", *[RARE, 2 * RARE][:: 1 if n < 1000 else -1]) for n in range(2000)]
    shared_api.store("star", {"tables": [table("H", yes=0.3, no=0.7), *children]})
    return {"source": "star", "given": {f"W{n}": "yes" for n in range(2000)}}


def test_a_parent_with_2000_observed_children(shared_api, star):
    answer = shared_api.answer("marginals", **star)
    assert answer["marginals"]["H"] == pytest.approx({"yes": 0.3, "no": 0.7}, rel=1e-8)
    assert (answer["evidence"], answer["log_evidence"]) == (0, pytest.approx(1000 * math.log(2e-20)))
    assert shared_api.answer("most-likely", **star)["probability"] == pytest.approx(0.7, rel=1e-8)
    draws = Counter(h for (h,) in shared_api.answer("sample", **star, variables=["H"], size=2000, seed=0)["rows"])
    assert draws["yes"] == pytest.approx(600, abs=100)
    top = shared_api.answer("sensitivity", **star, event={"H": "yes"}, top=1)["parameters"][0]
    assert abs(top["derivative"]) == pytest.approx(0.21e10, rel=1e-6)


def test_one_tiny_or_impossible_case_does_not_spoil_its_batch(shared_api, star):
    cases = [star["given"], {"W0": "yes"}, {"W0": "maybe"}, {"W0": []}, "W0", {"w0": "yes"}]
    results = shared_api.answer("batch", source="star", variables=["H"], cases=cases)["results"]
    assert [result["marginals"]["H"]["yes"] for result in results[:2]] == pytest.approx([0.3, 3 / 17], rel=1e-8)
    errors = [(result["error"]["code"], result["error"]["errors"][0]["pointer"]) for result in results[2:]]
    assert errors == [
        ("unknown-value", "/cases/2/W0"),
        ("impossible-evidence", "/cases/3"),
        ("invalid-request", "/cases/4"),
        ("unknown-variable", "/cases/5/w0"),
    ]


def test_a_joint_lists_rows_too_small_for_a_double(shared_api):
    source = [table(name, yes="1e-200", no=1) for name in "AB"]
    rows = shared_api.answer("joint", source=source)["distribution"]["rows"]
    assert len(rows) == 4 and float(Fraction(rows[0][2]) * 10**400) == pytest.approx(1)


def test_twenty_columns_cost_their_rows(shared_api):
    rng = random.Random(0)
    rows = list({tuple(rng.choices(range(10), k=20)): None for _ in range(20_000)})
    names = [f"C{n}" for n in range(20)]
    shared_api.store("wide", {"variables": names, "samples": rows})
    chosen = [row for row in rows if row[0] + row[7] > row[19]]
    answer = shared_api.answer("condition", source="wide", given="C0 + C7 > C19")
    assert sorted(tuple(row[:-1]) for row in answer["distribution"]["rows"]) == sorted(chosen)
    marginals = shared_api.answer("marginals", source="wide", given="C0 + C7 > C19", exact=True)["marginals"]
    assert Fraction(marginals["C3"]["4"]) == Fraction(sum(row[3] == 4 for row in chosen), len(chosen))
    answer = shared_api.answer("probability", source="wide", event=" + ".join(names) + " > 90", exact=True)
    assert Fraction(answer["probability"]) == Fraction(sum(sum(row) > 90 for row in rows), len(rows))
    cases = [{"C1": n % 10, "C2": [n // 10 % 10, 0]} for n in range(300)] + [{"C1": 1, "C2": 2}] * 3000
    results = shared_api.answer("batch", source="wide", variables=["C0"], cases=cases)["results"]
    for position, matching in ((21, (0, 2)), (300, (2,))):
        share = sum(row[1] == 1 and row[2] in matching for row in rows) / len(rows)
        assert results[position]["log_evidence"] == pytest.approx(math.log(share))
    assert len(shared_api.answer("dependence", source="wide", target="C0")["dependence"]) == 19


def test_a_sparse_conditional_costs_its_rows(shared_api):
    size = 30_000

    def walk(start, end):
        return {
            "given": [start],
            "variables": [end],
            "rows": [[n, (n + d) % size, 0.5] for n in range(size) for d in (0, 1)],
        }

    shared_api.store("walk", {"tables": [uniform("A", steps(0, size - 1)), walk("A", "B"), walk("B", "C")]})
    answer = shared_api.answer("condition", source="walk", given={"C": 7}, variables=["A"])
    assert answer["distribution"]["rows"] == [[5, 0.25], [6, 0.5], [7, 0.25]]
    assert len(shared_api.answer("joint", source="walk")["distribution"]["rows"]) == 4 * size
    assert shared_api.answer("most-likely", source="walk")["probability"] == pytest.approx(0.25 / size)
    assert all((c - a) % size <= 2 for a, _, c in shared_api.answer("sample", source="walk", size=500, seed=0)["rows"])


def test_a_hundred_single_valued_parents(shared_api):
    names = [f"P{n}" for n in range(100)]
    child = {"given": names, "variables": ["C"], "rows": [[*[0] * 100, "a", 0.25], [*[0] * 100, "b", 0.75]]}
    rows = shared_api.answer("joint", source=[child, *(uniform(name, [0]) for name in names)])["distribution"]["rows"]
    assert rows == [["a", *[0] * 100, 0.25], ["b", *[0] * 100, 0.75]]


def test_comparing_two_fine_grids(shared_api):
    source = [uniform(name, steps(0, 1, 0.0005)) for name in "AB"]
    assert shared_api.answer("probability", source=source, event="B > A")["probability"] == pytest.approx(
        1000 / 2001, rel=1e-12
    )
    answer = shared_api.answer("summary", source=source, define={"Lift": "B - A"}, variable="Lift")
    assert (answer["mode"], answer["variance"]) == (0, pytest.approx(2 * 2002 * 2000 / 12 / 2000**2))


def test_a_ratio_that_is_undefined_only_where_nothing_is_possible(shared_api):
    source = [uniform(name, steps(0, 1, 0.002)) | {"weight": f"beta_pdf({name}, 20, 30)"} for name in "AB"]
    answer = shared_api.answer("summary", source=source, define={"Lift": "B / A"}, variable="Lift")
    assert (answer["median"], answer["mean"]) == (1, pytest.approx(0.4 * 49 / 19))


def test_a_definition_beside_its_arguments_adds_no_rows(shared_api):
    question = {"source": [uniform(name, steps(1, 300)) for name in "AB"], "define": {"P": "A * B"}}
    rows = shared_api.answer("joint", **question)["distribution"]["rows"]
    assert [row[:3] for row in rows] == [[a, b, a * b] for a in range(1, 301) for b in range(1, 301)]
    assert shared_api.answer("most-likely", **question)["probability"] == pytest.approx(1 / 90_000)


def test_definitions_of_the_same_variables_meet_on_their_axes(shared_api):
    define = {"income": "A * 2", "cost": "A + 5", "profit": "income - cost"}
    assert (
        shared_api.answer("summary", source=uniform("A", steps(1, 50_001)), define=define, variable="profit")["median"]
        == 24_996
    )
    define = {"income": "A * B", "cost": "A * B - A", "profit": "income - cost"}
    source = [uniform(name, steps(1, 501)) for name in "AB"]
    assert shared_api.answer("summary", source=source, define=define, variable="profit")["median"] == 251


def test_a_definition_on_each_link_of_a_long_chain(shared_api):
    links = [noisy(f"X{n}", f"X{n - 1}", Fraction(1), Fraction(1, 2)) for n in range(1, 1000)]
    question = {"source": [table("X0", yes=1, no=0), *links], "define": {f"D{n}": f"X{n} == 'no'" for n in range(1000)}}
    assert shared_api.answer("marginals", **question, variables=["D999"])["marginals"] == {"D999": {"false": 1}}


def test_marginals_of_a_network_whose_whole_is_out_of_reach(shared_api):
    """Each pair of 45 causes has an effect, so one plan for all would need 2 ** 45 entries."""
    causes = [uniform(f"C{n}", [0, 1]) for n in range(45)]
    effects = [
        {
            "given": [f"C{a}", f"C{b}"],
            "variables": [f"E{a}-{b}"],
            "rows": [[x, y, x * y, 1] for x in (0, 1) for y in (0, 1)],
        }
        for a in range(45)
        for b in range(a)
    ]
    shared_api.store("pairs", {"tables": causes + effects})
    marginals = shared_api.answer("marginals", source="pairs", given={"C0": 1})["marginals"]
    assert (marginals["E9-0"]["1"], marginals["E9-8"]["1"]) == (0.5, 0.25)
    all_seen = {effect["variables"][0]: 0 for effect in effects}
    shared_api.ask("marginals", source="pairs", given=all_seen).refused("too-large", "the limit is", "fewer")
    results = shared_api.answer("batch", source="pairs", variables=["C0"], cases=[all_seen, {"E1-0": 1}])["results"]
    assert (results[0]["error"]["code"], results[1]["marginals"]["C0"]["1"]) == ("too-large", 1)
