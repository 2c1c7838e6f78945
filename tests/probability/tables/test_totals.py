"""Totals of JSON rows that are not exactly 1."""

import pytest


def joint(api, first, second, **options):
    return api.answer("joint", source={"variables": ["x"], "rows": [["a", first], ["b", second]], **options})


@pytest.mark.parametrize("rounded", [False, True])
def test_only_a_total_beyond_float_noise_gets_a_note(shared_api, rounded):
    assert "notes" not in joint(shared_api, 0.1 + 0.2, 0.7, rounded=rounded)
    assert "total 0.999999999 " in joint(shared_api, 0.299999999, 0.7, rounded=rounded)["notes"][0]


def test_rounded_percentages_become_probabilities(shared_api):
    table = {"variables": ["x"], "rows": [["a", 25], ["b", 75]], "rounded": True}
    shared_api.put("/v1/distributions/percentages", table).ok()
    assert shared_api.get("/v1/distributions/percentages")["rows"] == [["a", 0.25], ["b", 0.75]]
