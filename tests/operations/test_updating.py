import math
import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from sqlalchemy import func, select, update

from service.store.schema import blobs, receipts
from tests.support.tables import COIN, DIE, steps, table, uniform

RATE = uniform("p", steps(0, 1, 0.001))
PATH = "/v1/distributions/belief"
HIT, MISS = {"likelihood": "p"}, {"likelihood": "1 - p"}


def feed(api, *observations, key=None, **fields):
    headers = {"Idempotency-Key": key} if key else {}
    return api.post(f"{PATH}/update", {"observations": observations, **fields}, headers=headers)


def logs(rows):
    chances = [Fraction(str(row[-1])) for row in rows]
    return [math.log(p.numerator) - math.log(p.denominator) if p else -math.inf for p in chances]


def execute(api, statement):
    with api.app.extensions["bayesd"].catalog.database.writing() as connection:
        result = connection.execute(statement)
        return result.scalar() if result.returns_rows else None


def test_one_by_one_in_any_order_equals_all_at_once(api):
    observations = [
        HIT | {"times": 700},
        MISS | {"times": 650},
        *[HIT, MISS] * 5,
        {"likelihood": "normal_pdf(p, 3, 0.1)"},
    ]
    at_once = api.answer("bayes", prior=RATE, observations=observations)
    random.Random(1).shuffle(observations)
    api.store("belief", RATE)
    log_evidence = sum(feed(api, observation).ok()["log_evidence"] for observation in observations)
    assert logs(api.get(PATH)["rows"]) == pytest.approx(logs(at_once["distribution"]["rows"]), abs=1e-9)
    assert log_evidence == pytest.approx(at_once["log_evidence"], abs=1e-9)


def test_a_hypothesis_comes_back_from_far_below_the_smallest_double(api):
    api.store("belief", table("H", a=0.3, b=0.7))
    driven = feed(api, {"likelihood": [["a", 1], ["b", 0.1]], "times": 5000})["distribution"]["rows"]
    assert driven[1][1].endswith("e-5000")
    back = feed(api, {"likelihood": [["a", 0.1], ["b", 1]], "times": 5000})
    assert [row[1] for row in back["distribution"]["rows"]] == pytest.approx([0.3, 0.7], rel=1e-10)
    assert (back["evidence"], back["revision"], back["sources"]) == (0, 3, {"belief": 2})


@pytest.mark.parametrize(
    ("observation", "code"),
    [
        ({"likelihood": "0"}, "impossible-evidence"),
        ({"likelihood": "Die - 2"}, "bad-expression"),
        ({"likelihood": "1 / (Die - 2)"}, "bad-expression"),
        ({"likelihood": "gamma_pdf(Die - 1, 0.5, 1)"}, "bad-expression"),
        ({"likelihood": "exp(exp(1000 * Die))"}, "bad-expression"),
        ({"likelihood": "Die", "data": {"y": [1]}}, "bad-expression"),
        ({"likelihood": "Dice"}, "unknown-variable"),
        ({"likelihood": "Die", "data": {"Die": [1]}}, "invalid-request"),
        ({"likelihood": "x + y", "data": {"x": [1], "y": [1, 2]}}, "invalid-request"),
        ({"likelihood": "Die", "times": 1.5}, "invalid-request"),
        ({"likelihood": [[n, 1] for n in range(1, 6)]}, "incompatible-tables"),
        ({"likelihood": [[n, 1] for n in range(1, 8)]}, "incompatible-tables"),
        ({"likelihood": [[n, 1] for n in (1, 2, 3, 4, 5, 6, 6)]}, "incompatible-tables"),
        ({"likelihood": [[n, 3 - n] for n in range(1, 7)]}, "invalid-request"),
        ({"table": COIN, "data": {"Coin": ["yes", "edge"]}}, "unknown-value"),
        ({"table": uniform("N", [1, 2]), "data": {"N": [3]}}, "impossible-evidence"),
        (
            {"table": {"given": ["Die"], "variables": ["Y"], "rows": [[1, "y", 1]]}, "observed": {}},
            "incompatible-tables",
        ),
        ({"table": COIN}, "invalid-request"),
        ({"table": "nowhere", "observed": {}}, "not-found"),
    ],
)
def test_a_refused_update_leaves_the_belief_as_it_was(shared_api, observation, code):
    revision = shared_api.store("belief", DIE)["revision"]
    feed(shared_api, {"likelihood": "Die"}, observation).refused(code)
    assert shared_api.get(PATH)["revision"] == revision


def test_a_likelihood_need_not_be_defined_where_the_prior_is_zero(api):
    api.store("belief", uniform("n", [0, 1, 2]))
    feed(api, {"likelihood": "n > 0"}, exact=True).ok()
    answer = feed(api, {"likelihood": "1 / n"}, {"likelihood": [[0, 1], [1, 1], [2, 1]]}, exact=True)
    assert answer["distribution"]["rows"] == [[0, "0"], [1, "2/3"], [2, "1/3"]]


def test_a_repeated_key_gets_the_first_answer_and_counts_once(api):
    api.store("belief", RATE | {"description": "kept"})
    first = feed(api, HIT | {"times": 2000}, key="k", bayes_table=True).ok()
    feed(api, MISS).ok()
    api.delete(f"{PATH}/revisions?keep=1").ok()
    assert feed(api, {"times": 2000} | HIT, key="k", bayes_table=True).data == first.data
    feed(api, MISS, key="k").refused("invalid-request", "Idempotency-Key")
    assert (api.get(PATH)["revision"], api.get(PATH)["description"]) == (3, "kept")
    api.store("other", RATE)
    assert (
        api.post("/v1/distributions/other/update", {"observations": [MISS]}, headers={"Idempotency-Key": "k"})[
            "revision"
        ]
        == 2
    )


def test_a_repeat_keeps_every_digit_of_a_value(api):
    api.store("belief", uniform("n", [1, 10**30]))
    first, again = (feed(api, key="k", bayes_table=True, exact=True).ok().text for _ in range(2))
    assert first == again and first.count(str(10**30)) == 2


def test_a_refused_update_does_not_use_up_its_key(api):
    api.store("belief", RATE)
    feed(api, {"likelihood": "0"}, key="k").refused("impossible-evidence")
    assert feed(api, HIT, key="k")["revision"] == 2


def test_keys_last_a_day_and_are_then_cleared(api):
    api.store("belief", DIE)
    for number in range(64):
        feed(api, key=str(number)).ok()
    for hours, left in ((24, 64), (2, 0)):
        execute(api, update(receipts).values(created_at=receipts.c.created_at - hours * 3_600_000))
        feed(api, key=f"after {hours}").ok()
        assert execute(api, select(func.count()).select_from(receipts).where(receipts.c.key < "a")) == left


def test_a_revision_takes_eight_bytes_a_hypothesis(api):
    api.store("belief", RATE)
    stored = select(func.sum(func.length(blobs.c.data)))
    before = execute(api, stored)
    for number in range(10):
        feed(api, HIT | {"times": 50}, key=str(number)).ok()
    assert execute(api, stored) - before < 10 * 1001 * 8.1
    assert execute(api, select(func.max(func.length(receipts.c.answer)))) < 200


def test_data_on_a_grid_of_two_variables_agree_with_numpy(shared_api):
    data = np.random.default_rng(3).normal(5, 2, 300).round(3)
    prior = {"variables": ["mu", "sd"], "values": {"mu": steps(4, 6, 0.05), "sd": steps(1, 3, 0.1)}, "weight": "1 / sd"}
    observation = {"likelihood": "normal_pdf(y, mu, sd)", "data": {"y": data.tolist()}}
    answer = shared_api.answer("bayes", prior=prior, observations=[observation], variables=["mu"])
    mu, sd = np.linspace(4, 6, 41)[:, None], np.linspace(1, 3, 21)
    log_joint = stats.norm.logpdf(data[:, None, None], mu, sd).sum(0) - np.log(sd)
    wanted = np.exp(log_joint - log_joint.max()).sum(1)
    assert [row[1] for row in answer["distribution"]["rows"]] == pytest.approx(wanted / wanted.sum(), rel=1e-9)


def test_data_may_carry_a_given_variable_and_need_not_show_every_value(shared_api):
    weight = "p * Dose / 2 if Cured else 1 - p * Dose / 2"
    values = {"p": [0.2, 0.8], "Dose": [1, 2], "Cured": [True, False]}
    trial = {"given": ["p", "Dose"], "variables": ["Cured"], "values": values, "weight": weight}
    data = {"Dose": [1, 2, 2], "Cured": [True, False, True]}
    for observation in ({"table": trial}, {"likelihood": f"0 if Dose == 7 else {weight}"}):
        answer = shared_api.answer(
            "bayes", prior=uniform("p", [0.2, 0.8]), observations=[observation | {"data": data}], exact=True
        )
        assert (answer["evidence"], answer["distribution"]["rows"][0][1]) == ("1/25", "1/5")


@pytest.mark.parametrize(("test", "data"), [("1", [True]), ("true", [1]), ("'H'", [1]), ("'H'", ["H", "h "])])
def test_data_written_another_way_than_the_formula_expects_are_refused(shared_api, test, data):
    observation = {"likelihood": f"p if y == {test} else 1 - p", "data": {"y": data}}
    shared_api.ask("bayes", prior=RATE, observations=[observation]).refused("unknown-value")


def test_a_huge_factor_and_a_tiny_one_make_an_ordinary_number(shared_api):
    for r in (147, 150):
        answer = shared_api.answer(
            "bayes", prior=uniform("r", [r]), observations=[{"likelihood": "r**100 * exp(-5 * r)"}]
        )
        assert answer["evidence"] == pytest.approx(math.exp(100 * math.log(r) - 5 * r), rel=1e-11, abs=0)


def test_a_sparse_prior_costs_its_hypotheses(shared_api):
    same = {"given": ["a"], "variables": ["b"], "rows": [[n, n, 1] for n in range(1, 2001)]}
    answer = shared_api.answer("bayes", prior=[uniform("a", steps(1, 2000)), same], observations=[{"likelihood": "b"}])
    assert (answer["evidence"], len(answer["distribution"]["rows"])) == (pytest.approx(1000.5), 2000)


def test_no_data_is_no_news(shared_api):
    observations = [
        {"likelihood": "Die * y", "data": {"y": []}},
        {"table": COIN, "data": {"Coin": []}},
        {"likelihood": "0", "times": 0},
    ]
    assert shared_api.answer("bayes", prior=DIE, observations=observations, exact=True)["evidence"] == "1"


def test_evidence_that_overflows_is_null_with_its_log(shared_api):
    answer = shared_api.answer("bayes", prior=DIE, observations=[{"likelihood": "Die", "times": 1000}])
    assert (answer["evidence"], answer["log_evidence"]) == (None, pytest.approx(999 * math.log(6)))
    assert answer["bayes_table"]["rows"][5][2].endswith("e778")


def test_a_summary_keeps_its_digits_far_from_zero(shared_api):
    answer = shared_api.answer("summary", source=uniform("x", [10**15 + n for n in (1, 2, 3)]))
    assert (answer["mean"], answer["variance"], answer["mode"]) == (10**15 + 2, pytest.approx(2 / 3), 10**15 + 1)


@pytest.mark.parametrize(
    ("numbers", "code"),
    [
        ({"evidence": 0.1}, "invalid-request"),
        ({"evidence": 0.96}, "invalid-request"),
        ({}, "invalid-request"),
        ({"evidence": 0.5, "likelihood_otherwise": 0.1}, "invalid-request"),
        ({"likelihood_otherwise": 5}, "invalid-request"),
        ({"likelihood": 0, "likelihood_otherwise": 0}, "impossible-evidence"),
    ],
)
def test_three_numbers_must_fit_a_joint_distribution(shared_api, numbers, code):
    shared_api.ask("bayes/rule", **{"prior": 0.5, "likelihood": 0.9} | numbers).refused(code)


def test_bayes_rule_and_the_diagnostic_test(shared_api):
    assert shared_api.answer("bayes/rule", prior=0.5, likelihood=0.9, evidence=0.95, exact=True)["posterior"] == "9/19"
    answer = shared_api.answer(
        "bayes/test", prevalence="1%", sensitivity=0.9, specificity=1, population=150, exact=True
    )
    assert answer == {
        "positive": "9/1000",
        "positive_predictive_value": "1",
        "negative_predictive_value": "990/991",
        "likelihood_ratio_positive": None,
        "likelihood_ratio_negative": "1/10",
        "counts": {"true_positive": 1.35, "false_positive": 0, "false_negative": 0.15, "true_negative": 148.5},
        "sources": {},
    }


def test_an_update_says_that_it_leaves_counts_behind(api):
    api.store("belief", {"variables": ["p"], "counts": [[0.25, 3], [0.75, 1]]})
    (note,) = feed(api, HIT).ok()["notes"]
    assert "counts" in note and "learn" in note
    assert "notes" not in feed(api, HIT).ok().json
