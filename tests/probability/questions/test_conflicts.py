"""Impossible evidence names the observations that conflict."""

import random
import re
from fractions import Fraction

import pytest

from tests.support.tables import COIN, DIE, noisy, table

LAMP = [table("Power", yes="1/2", no="1/2"), noisy("Lamp", "Power", Fraction(1, 2), Fraction(0)), COIN, DIE]


def named(reply):
    return reply.refused("impossible-evidence")["detail"].partition(": ")[2]


@pytest.mark.parametrize(
    ("evidence", "names"),
    [
        ({"given": {"Coin": "no", "Power": "no", "Die": [1, 2], "Lamp": "yes"}}, "Power = 'no'; Lamp = 'yes'."),
        ({"given": {"Coin": "no", "Die": [7, 8]}}, "Die = 7 or 8."),
        (
            {"given": "Die > 4 and Coin == 'no' and Die == 2"},
            "condition 1 of given, on 'Die'; condition 3 of given, on 'Die'.",
        ),
        (
            {"given": {"Die": 1, "Lamp": "yes"}, "soft": {"Power": {"yes": 0, "no": 1}, "Coin": {"yes": 1, "no": 0}}},
            "Lamp = 'yes'; the soft evidence on 'Power'.",
        ),
    ],
)
@pytest.mark.parametrize("question", ["marginals", "joint", "most-likely"])
def test_only_those_that_conflict_are_named(shared_api, question, evidence, names):
    assert named(shared_api.ask(question, source=LAMP, **evidence)) == names


def test_observations_are_named_by_position(shared_api):
    observations = [{"likelihood": text} for text in ("Die > 3", "1 / Die", "Die > 1", "Die < 3")]
    reply = shared_api.ask("bayes", prior=DIE, observations=observations)
    assert named(reply) == "observations/0, 'Die > 3'; observations/3, 'Die < 3'."


def test_each_impossible_case_has_its_own_conflict(shared_api):
    cases = [{"Coin": "no", "Power": "no"}, {"Power": "yes", "Die": None}, {"Die": 9, "Coin": "no"}]
    first, second, third = shared_api.answer("batch", source=LAMP, given={"Lamp": "yes"}, cases=cases)["results"]
    assert first["error"]["detail"].endswith("These conflict: Power = 'no'; Lamp = 'yes'.")
    assert second["marginals"]["Die"]["1"] == pytest.approx(1 / 6)
    assert third["error"]["detail"].endswith("This cannot happen: Die = 9.")


@pytest.mark.parametrize("seed", range(5))
def test_no_named_observation_can_be_spared(shared_api, seed):
    rng = random.Random(seed)
    chances = [Fraction(0), Fraction(1, 2), Fraction(1, 2), Fraction(1)]
    source = [table("v0", yes="1/2", no="1/2")]
    source += [
        noisy(f"v{n}", f"v{rng.randrange(n)}", rng.choice(chances), rng.choice(chances[1:3])) for n in range(1, 80)
    ]
    given = {f"v{n}": rng.choice(["yes", "no"]) for n in range(0, 80)}
    conflict = dict(re.findall(r"(\w+) = '(\w+)'", named(shared_api.ask("marginals", source=source, given=given))))
    shared_api.ask("marginals", source=source, given=conflict).refused("impossible-evidence")
    for spared in conflict:
        shared_api.ask("marginals", source=source, given={k: v for k, v in conflict.items() if k != spared}).ok()
