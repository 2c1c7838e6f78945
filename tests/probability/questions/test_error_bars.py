"""The interval of a probability, against Beta distributions and in simulations.

test_against_enumeration.py has it on random sources.
"""

import numpy as np
import pytest
from scipy.stats import beta

from service.base.limits import Limits
from tests.conftest import in_process
from tests.support.tables import COIN, copies, noisy, steps

YES = {"X": "yes"}


def counted(name, yes, no, **more):
    return {"variables": [name], "counts": [["yes", yes], ["no", no]], **more}


def child(name, parent, *counts, **more):
    cells = [(given, value) for given in ("yes", "no") for value in ("yes", "no")]
    rows = [[*cell, count] for cell, count in zip(cells, counts, strict=True)]
    return {"given": [parent], "variables": [name], "counts": rows, **more}


def interval(api, source, event, level=0.9, **more):
    return np.array(api.answer("probability", source=source, event=event, interval=level, **more)["interval"])


def assert_is_of_beta(ends, a, b, level=0.9):
    assert beta.cdf(ends, a, b) == pytest.approx([(1 - level) / 2, (1 + level) / 2], abs=0.01)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.9, 0.99])
@pytest.mark.parametrize(
    "yes, no, smoothing, a, b",
    [
        (3, 7, 1, 4, 8),
        (0, 10, 0, 0.5, 10.5),
        (0, 5, 0.02, 0.02, 5.02),
        (0.5, 2.25, 0, 1, 2.75),
        (30, 1e12, 1, 31, 1e12),
    ],
)
def test_one_distribution_is_a_beta(shared_api, yes, no, smoothing, a, b, level):
    assert_is_of_beta(interval(shared_api, counted("X", yes, no, smoothing=smoothing), YES, level), a, b, level)


def test_the_rest_of_the_answer_is_as_without(shared_api):
    body = {
        "source": [counted("X", 2, 8), child("Y", "X", 3, 1, 1, 9)],
        "event": YES,
        "given": {"Y": "yes"},
        "exact": True,
    }
    answer = shared_api.answer("probability", **body, interval=0.9)
    assert shared_api.answer("probability", **body, interval=0.9) == answer
    del answer["interval"]
    assert shared_api.answer("probability", **body) == answer


def test_a_table_that_is_used_twice_is_drawn_once(api):
    for name in ("coin", "twin"):
        api.store(name, counted("X", 3, 7, smoothing=1))
    api.store("inline", {"tables": [counted("X", 3, 7, smoothing=1)]})
    api.store("pair", {"tables": copies("coin", "X", 2)})
    both = {"X0": "yes", "X1": "yes"}
    first, second = copies("coin", "X", 2)
    for source in ([first, second], [first, second | {"table": "coin@1"}], copies("inline", "X", 2), "pair"):
        assert_is_of_beta(np.sqrt(interval(api, source, both)), 4, 8)
    # Two tables with the same counts are still two.
    products = np.random.default_rng(0).beta(4, 8, (2, 100_000)).prod(axis=0)
    twins = interval(api, [first, second | {"table": "twin"}], both)
    overridden = interval(api, "pair", both, override=[counted("X1", 3, 7, smoothing=1)])
    for ends in (twins, overridden):
        assert [np.mean(products < end) for end in ends] == pytest.approx([0.05, 0.95], abs=0.01)


def test_uses_of_one_table_may_need_different_variables_and_values(api):
    counts = np.arange(12).reshape(4, 3)
    api.store("joint", {"variables": ["A", "B"], "counts": [[*cell, int(n)] for cell, n in np.ndenumerate(counts)]})
    source = [{"table": "joint", "rename": {"A": f"A{n}", "B": f"B{n}"}} for n in range(3)]
    ends = interval(api, source, "A0 < 2 and B1 == 1 and A2 == 1", given={"B2": 0})
    draws = np.random.default_rng(0).dirichlet(counts.ravel() + 1 / 12, 100_000).reshape(-1, 4, 3)
    wanted = draws[:, :2].sum((1, 2)) * draws[:, :, 1].sum(1) * draws[:, 1, 0] / draws[:, :, 0].sum(1)
    assert [np.mean(wanted < end) for end in ends] == pytest.approx([0.05, 0.95], abs=0.01)


@pytest.mark.parametrize("length", [3, 1200])
def test_a_chain_of_one_table_under_evidence_that_may_underflow(api, length):
    """The observed steps cancel, but for the two beside the one that is asked about."""
    api.store("step", child("B", "A", 6, 4, 2, 8, smoothing=1))
    chain = [{"table": "step", "rename": {"A": f"X{n}", "B": f"X{n + 1}"}} for n in range(length)]
    source = [counted("X0", 1, 1), *chain]
    given = {f"X{n}": "yes" for n in range(length + 1) if n != 1}
    stay, enter = np.random.default_rng(0).beta([[7], [3]], [[5], [9]], (2, 100_000))
    wanted = stay**2 / (stay**2 + (1 - stay) * enter)
    ends = interval(api, source, {"X1": "yes"}, given=given)
    assert [np.mean(wanted < end) for end in ends] == pytest.approx([0.05, 0.95], abs=0.01)


def test_evidence_that_underflows_and_does_not_cancel(shared_api):
    rare = [["yes", "yes", "1e-400"], ["yes", "no", 1], ["no", "yes", "3e-400"], ["no", "no", 1]]
    source = [counted("X", 3, 7, smoothing=1), {"given": ["X"], "variables": ["Y"], "rows": rare, "normalize": True}]
    ends = interval(shared_api, source, YES, given={"Y": "yes"})
    assert_is_of_beta(3 * ends / (1 + 2 * ends), 4, 8)


def test_a_table_of_many_values_is_drawn_in_two_classes(shared_api):
    source = {"variables": ["X"], "values": {"X": steps(1, 500_000)}, "counts": [[5, 3], [400_000, 9]]}
    assert_is_of_beta(interval(shared_api, source, "X <= 100000"), 3.2, 9.8)


def test_a_table_of_many_variables_is_drawn_over_those_that_are_named(shared_api):
    names = [f"X{n}" for n in range(80)]
    source = {"variables": names, "counts": [[0] * 80 + [6], [1] * 80 + [4]]}
    assert_is_of_beta(interval(shared_api, source, {"X3": 1}, given={"X70": 0}), 0.25, 6.25)
    everything = dict.fromkeys(names, 0)
    shared_api.ask("probability", source=source, event=everything, interval=0.9).refused("too-large", "fewer variables")


def test_an_outcome_with_no_cases_must_have_a_meaning(shared_api):
    covers_yes = {"given": ["X"], "variables": ["Y"], "rows": [["yes", 1, 1]]}
    body = {"source": [counted("X", 5, 0), covers_yes], "interval": 0.9}
    shared_api.ask("probability", **body, event={"Y": 1}).refused("incompatible-tables", "no cases yet", "'no'")
    assert_is_of_beta(shared_api.answer("probability", **body, event=YES)["interval"], 5.5, 0.5)
    source = [counted("X", 5, 0), {"given": ["X"], "variables": ["Y"], "counts": [["yes", 1, 3], ["yes", 0, 2]]}]
    assert_is_of_beta(interval(shared_api, source, {"Y": 1}, given=YES), 3.5, 2.5)
    divides = '1 / (X == "yes") > 0'
    shared_api.ask("probability", **body, event=divides).refused("bad-expression", "no cases yet", pointer="/interval")


def test_estimated_counts_are_refused_only_if_the_answer_depends_on_them(shared_api):
    source = [counted("X", 3, 7, estimated=True), child("Y", "X", 3, 1, 1, 9, smoothing=1)]
    reply = shared_api.ask("probability", source=source, event={"Y": "yes"}, interval=0.9)
    reply.refused("invalid-request", "'X'", "estimated", pointer="/interval")
    for supposing in ("given", "do"):
        assert_is_of_beta(interval(shared_api, source, {"Y": "yes"}, **{supposing: YES}), 4, 2)


def test_tables_without_counts_are_certain(shared_api):
    source = [COIN, noisy("Y", "Coin", 0.75, 0.25)]
    reply = shared_api.ask("probability", source=source, event={"Y": "yes"}, interval=0.9)
    reply.refused("invalid-request", "counts", "'Coin', 'Y'", pointer="/interval")
    assert interval(shared_api, [*source, child("Z", "Y", 1, 2, 3, 4)], {"Y": "yes"}).tolist() == [0.5, 0.5]


def test_a_level_beyond_the_draws_gets_a_note(shared_api):
    assert (
        "too narrow"
        in shared_api.answer("probability", source=counted("X", 3, 7), event=YES, interval=0.9999)["notes"][0]
    )


@pytest.mark.parametrize("more", [{"smoothing": "1e-20"}, {"counts": [["yes", "1e400"], ["no", 1]]}])
def test_counts_that_no_double_can_draw_are_refused(shared_api, more):
    reply = shared_api.ask("probability", source=counted("X", 0, 7) | more, event=YES, interval=0.9)
    reply.refused("invalid-request", "'X'", pointer="/interval")


def test_too_many_entries_to_draw_are_refused(shared_api):
    values = dict.fromkeys("AB", steps(1, 1000))
    square = {"given": ["A"], "variables": ["B"], "values": values, "counts": [], "smoothing": 1}
    source = [{"variables": ["A"], "values": {"A": values["A"]}, "counts": [], "smoothing": 1}, square]
    shared_api.ask("probability", source=source, event="A < B", interval=0.9).refused("too-large", "without interval")


def test_intervals_from_a_hundred_cases_hold_the_truth_nine_times_in_ten(shared_api):
    random, held = np.random.default_rng(0), []
    for _ in range(300):
        prior, *chances = random.uniform(0.1, 0.9, 5)
        ill = random.binomial(100, prior)
        source = [counted("X", ill, 100 - ill, smoothing=1)]
        for name, pair in zip("YZ", np.reshape(chances, (2, 2)), strict=True):
            if_ill, if_well = random.binomial([ill, 100 - ill], pair).tolist()
            source.append(child(name, "X", if_ill, ill - if_ill, if_well, 100 - ill - if_well, smoothing=1))
        odds = prior / (1 - prior) * chances[0] / chances[1] * (1 - chances[2]) / (1 - chances[3])
        low, high = interval(shared_api, source, YES, given={"Y": "yes", "Z": "no"})
        held.append(low < odds / (1 + odds) < high)
    assert np.mean(held) == pytest.approx(0.9, abs=0.04)


def test_a_sum_of_many_uses_is_drawn_within_a_modest_budget(sqlite_url):
    with in_process(sqlite_url, limits=Limits(max_operations=3 * 10**9)) as api:
        api.store("coin", {"variables": ["X"], "counts": [[0, 30], [1, 20]], "smoothing": 1})
        total = " + ".join(f"X{n}" for n in range(100))
        ends = interval(api, copies("coin", "X", 100), f"{total} > 40")
    # The chance grows with the coin's bias, so its quantiles are those of the bias.
    assert_is_of_beta(beta.ppf(ends, 41, 60), 21, 31)


def test_an_exact_answer_of_any_length_has_an_interval(shared_api):
    source = [{"variables": ["X"], "rows": [["yes", "1e-5000"], ["no", 1]], "normalize": True}, counted("Y", 1, 3)]
    assert interval(shared_api, source, {"X": "no"}, exact=True).tolist() == [1, 1]


def test_a_refusal_names_a_stored_table(shared_api):
    shared_api.store("uncounted", COIN)
    shared_api.ask("probability", source="uncounted", event={}, interval=0.9).refused(
        "invalid-request", "'uncounted@1'"
    )
