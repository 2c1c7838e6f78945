"""Means against the Bayesian bootstrap drawn in full, against closed forms, and in simulations."""

import numpy as np
import pytest
from scipy.stats import beta

from service.probability.questions.experiments.means import Sample, condensed, standings
from service.probability.questions.experiments.standings import Contest
from tests.support.tables import experiment

RANDOM = np.random.default_rng(0)


def revenues(*arms):
    counts = [[arm, value, count] for arm, pairs in enumerate(arms) for value, count in pairs]
    return {"given": ["Arm"], "variables": ["Revenue"], "counts": counts}


def compared(api, *arms, **fields):
    return api.answer("compare", **{"source": revenues(*arms), "value": "Revenue", **fields})["arms"]


def once_each(values):
    values, counts = np.unique(np.round(values, 2), return_counts=True)
    return list(zip(values.tolist(), counts.tolist(), strict=True))


SKEWED = [(0, 900), *once_each(1 + RANDOM.lognormal(2, 1.5, 60))]
SAMPLES = {
    "skewed": (SKEWED, [(0, 700), *once_each(1 + RANDOM.lognormal(2, 1, 70))]),
    "a far outlier": ([*once_each(RANDOM.normal(9, 3, 40)), (10**9, 1)], [(0, 30), (5 * 10**7, 20)]),
    "negative": (once_each(RANDOM.normal(-9, 3, 30)), once_each(RANDOM.normal(-8, 3, 50))),
    "faint outliers": (
        [*once_each(RANDOM.normal(9, 3, 40)), *((10**n, 1e-5) for n in range(3, 13))],
        [(5, 40), (13, 40)],
    ),
}


@pytest.mark.parametrize("best", ["highest", "lowest"])
@pytest.mark.parametrize("name", SAMPLES)
def test_means_agree_with_the_whole_bootstrap(shared_api, name, best):
    arms = compared(shared_api, *SAMPLES[name], best=best)
    random, draws = np.random.default_rng(1), []
    for arm, pairs in zip(arms, SAMPLES[name], strict=True):
        values, counts = np.array(pairs, float).T
        draws.append(random.dirichlet(counts, 60_000) @ values)
        assert arm["mean"] == pytest.approx(np.average(values, weights=counts))
        assert [np.mean(draws[-1] < end) for end in arm["interval"]] == pytest.approx([0.05, 0.95], abs=0.005)
    gains = (draws[1] - draws[0]) * (1 if best == "highest" else -1)
    assert arms[1]["probability_better"] == pytest.approx(np.mean(gains > 0), abs=0.01)
    assert [arm["probability_best"] for arm in arms] == pytest.approx(
        [np.mean(gains < 0), np.mean(gains > 0)], abs=0.01
    )
    lifts, lift = draws[1] / draws[0] - 1, arms[1]["lift"]
    levels = [np.mean(lifts < found) for found in (lift["median"], *lift["interval"])]
    assert levels == pytest.approx([0.5, 0.05, 0.95], abs=0.01)
    if name != "faint outliers":  # There, the losses rest on draws that come once in 100,000.
        losses = [gains.clip(0).mean(), (-gains).clip(0).mean()]
        assert [arm["expected_loss"] for arm in arms] == pytest.approx(losses, rel=0.05)


def test_a_condensed_sample_keeps_its_moments():
    sample = Sample(*np.array(SKEWED).T)
    few = condensed(sample)
    assert len(few.values) == 8
    for power in range(16):
        assert few.counts @ few.values**power == pytest.approx(sample.counts @ sample.values**power, rel=1e-9)


def test_the_mean_of_a_truth_is_a_rate(shared_api):
    source = experiment([(10**10, 99 * 10**10), (12, 988)])
    arms = shared_api.answer("compare", source=source, value="Bought")["arms"]
    assert beta.cdf(arms[1]["interval"], 12, 988) == pytest.approx([0.05, 0.95], abs=0.005)
    assert arms[1]["probability_best"] == pytest.approx(beta.sf(0.01, 12, 988), abs=0.01)


def test_there_is_no_lift_over_a_baseline_that_may_be_zero(shared_api):
    arms = [(-1, 50), (1, 52)], [(1, 50), (3, 50)]
    assert compared(shared_api, *arms)[1]["lift"] is None
    assert compared(shared_api, *arms, baseline=1)[0]["lift"]["median"] == pytest.approx(-0.99, abs=0.01)


def test_the_same_request_gives_the_same_answer(shared_api):
    assert compared(shared_api, *SAMPLES["skewed"]) == compared(shared_api, *SAMPLES["skewed"])


def test_a_value_need_be_defined_only_in_its_segment(shared_api):
    body = {"source": revenues([(0, 5), (1, 10), (100, 10)]), "value": "log(Revenue)"}
    assert shared_api.answer("compare", **body, given="Revenue > 0")["arms"][0]["mean"] == pytest.approx(np.log(10))
    shared_api.ask("compare", **body).refused("bad-expression", "Revenue = 0", pointer="/value")


@pytest.mark.parametrize(
    "pairs, value, mention",
    [
        ([(0, 1000), (5, 9)], "Revenue", "9 cases away"),
        ([(0, 1000), (5, 9), (7, 9)], "Revenue > 6", "9 cases away"),
        ([(10**18, 20), (10**18 + 1024, 20)], "Revenue", "too little"),
        ([(0, 20), (1e200, 20)], "Revenue", "larger units"),
        ([(0, 20), (1, 1e20)], "Revenue", "too many"),
    ],
)
def test_what_has_no_sure_answer_is_refused(shared_api, pairs, value, mention):
    shared_api.ask("compare", source=revenues(pairs), value=value).refused("invalid-request", mention)


def test_intervals_of_skewed_revenue_hold_the_truth_nine_times_in_ten(shared_api, monkeypatch):
    monkeypatch.setattr("service.probability.questions.experiments.means.DRAWS", 2000)
    random = np.random.default_rng(2)
    buyers = random.binomial(10_000, 0.05, 600).tolist()
    samples = [[(0, 10_000 - count), *once_each(np.ceil(random.lognormal(3, 1, count)))] for count in buyers]
    truth = 0.05 * (np.exp(3.5) + 0.5)
    held = [low < truth < high for low, high in (arm["interval"] for arm in compared(shared_api, *samples))]
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("spread, shares", [(1, [0.82, 0.87, 0.89, 0.89]), (1.5, [0.70, 0.77, 0.82, 0.86])])
def test_what_the_manual_says_of_few_buyers(monkeypatch, spread, shares):
    monkeypatch.setattr("service.probability.questions.experiments.means.DRAWS", 1000)
    random, truth = np.random.default_rng(3), 0.05 * np.exp(3 + spread**2 / 2)

    def sample(visitors):
        orders = np.sort(random.lognormal(3, spread, random.binomial(visitors, 0.05)))
        return Sample(np.r_[0, orders], np.r_[visitors - len(orders), np.ones(len(orders))])

    for buyers, share in zip((15, 50, 150, 1000), shares, strict=True):
        lows, highs = standings([sample(20 * buyers) for _ in range(800)], Contest(0, True, 0.05)).intervals.T
        assert np.mean((lows < truth) & (truth < highs)) == pytest.approx(share, abs=0.035)
