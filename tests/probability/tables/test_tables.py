import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from tests.support.tables import steps, uniform

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def put(shared_api):
    """Stores a table of X from the JSON text of its other fields, so that digits arrive as written."""
    return lambda fields: shared_api.put("/v1/distributions/t", data=f'{{"variables": ["X"], {fields}}}', headers=JSON)


def rows_of(cells):
    return '"rows": [' + ", ".join(f"[{n}, {cell}]" for n, cell in enumerate(cells.split())) + "]"


def chances(api, source, exact=True):
    return next(iter(api.answer("marginals", source=source, exact=exact)["marginals"].values()))


@pytest.mark.parametrize(
    ("cells", "kept", "is_noted"),
    [
        ("0.1 0.2 0.7", "1/10 1/5 7/10", False),
        ('"1/3" "2/3"', "1/3 2/3", False),
        ('"2.8%" "0.472" "1/2"', "7/250 59/125 1/2", False),
        ("60 40", "3/5 2/5", False),
        ("1 0", "1 0", False),
        ("1e-1 9E-1", "1/10 9/10", False),
        ("0.10000000000000000001 0.89999999999999999999", f"{10**19 + 1}/{10**20} {9 * 10**19 - 1}/{10**20}", False),
        ("0.33 0.33 0.33", "1/3 1/3 1/3", True),
        ("33 33 33", "1/3 1/3 1/3", True),
        ('"33.3%" "33.3%" "33.3%"', "1/3 1/3 1/3", True),
        ("0.5 0.49999", "50000/99999 49999/99999", True),
    ],
)
def test_probabilities_are_kept_as_meant(shared_api, put, cells, kept, is_noted):
    assert bool(put(rows_of(cells)).ok()["notes"]) == is_noted
    assert [row[1] for row in shared_api.get("/v1/distributions/t?exact=true")["rows"]] == kept.split()


@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ("0.99 0.001", "0.991"),
        ("0.5 0.49", "0.99"),
        ("0.3 0.3 0.3", "0.9"),
        ("0.330 0.330 0.330", "0.99"),
        ("0.5 0.49998", "0.99998"),
        ('"1/2" "99/200"', "0.995"),
        ("0 0", "0"),
        ("3 2", "5"),
        ("1e400 1", "e400"),
    ],
)
def test_a_total_that_rounding_does_not_explain_is_refused(put, cells, total):
    put(rows_of(cells)).refused("bad-total", total, pointer="/rows")


@pytest.mark.parametrize(
    "cell", ["-0.5", '"-1/2"', '"1/0"', '"NaN"', '"Infinity"', '"1_0"', '"0,5"', '"٣"', "true", "null", "[1]", '""']
)
def test_what_is_not_a_probability_is_refused_at_its_place(put, cell):
    put(rows_of(f"0.5 {cell}")).refused("invalid-request", pointer="/rows/1/1")


@pytest.mark.parametrize(
    ("fields", "code", "pointer"),
    [
        ('"rows": [[1, 0.5], [1.0, 0.5]]', "duplicate-row", "/rows/1"),
        ('"rows": [[1, 0.5], ["1", 0.5]]', "invalid-request", "/rows/1/0"),
        ('"rows": [[true, 0.5], ["true", 0.5]]', "invalid-request", "/rows/1/0"),
        ('"rows": [["a", 0.5], [null, 0.5]]', "invalid-request", "/rows/1/0"),
        ('"rows": [["a", 0.5], ["b"]]', "invalid-request", "/rows/1"),
        ('"rows": [["a", 0.5], "ab"]', "invalid-request", "/rows/1"),
        ('"rows": []', "invalid-request", "/rows"),
        ('"rows": [["c", 1]], "values": {"X": ["a", "b"]}', "unknown-value", "/rows/0/0"),
        ('"rows": [["a", 1]], "values": {"X": ["a", "a"]}', "invalid-request", "/values/X/1"),
        ('"rows": [["a", 1]], "values": {"Y": ["a"]}', "unknown-variable", "/values/Y"),
        ('"rows": [["a", 1]], "smoothing": 1', "invalid-request", "/smoothing"),
        ('"rows": [["a", 1]], "weight": "1"', "invalid-request", "/weight"),
        ('"rows": [["a", 1]], "normalize": "yes"', "invalid-request", "/normalize"),
        ('"rows": [["a", 0]], "normalize": true', "bad-total", "/rows"),
        ('"weight": "1"', "invalid-request", "/values"),
        ('"weight": "1", "values": {"X": {"start": 0, "stop": 1, "step": 0}}', "invalid-request", "/values/X"),
        ('"weight": "1", "values": {"X": {"start": 2, "stop": 1, "step": 1}}', "invalid-request", "/values/X"),
        ('"weight": "X", "values": {"X": [-1, 2]}', "bad-expression", "/weight"),
        ('"weight": "1 / X", "values": {"X": [0, 2]}', "bad-expression", "/weight"),
        ('"weight": "beta_pdf(X, 0.5, 0.5)", "values": {"X": [0, 0.5]}', "bad-expression", "/weight"),
        ('"weight": "X > 5", "values": {"X": [0, 2]}', "bad-total", "/weight"),
        (
            '"samples": [1e-200, 0], "fit": "mixture", "components": 1, "values": {"X": [1]}',
            "invalid-request",
            "/samples",
        ),
        ('"samples": []', "invalid-request", "/samples"),
        ('"samples": [1, 2.6], "fit": "histogram", "values": {"X": [1, 2]}', "invalid-request", "/samples/1"),
        ('"samples": [1, "2"], "fit": "kde", "values": {"X": [1, 2]}', "invalid-request", "/samples/1"),
        ('"samples": [1, 1], "fit": "kde", "values": {"X": [1, 2]}', "invalid-request", "/samples"),
        (
            '"samples": [1, 2], "fit": "mixture", "components": 3, "values": {"X": [1, 2]}',
            "invalid-request",
            "/samples",
        ),
    ],
)
def test_a_mistaken_table_is_refused_at_its_place(put, fields, code, pointer):
    put(fields).refused(code, pointer=pointer)


def test_a_missing_combination_is_refused_by_name(shared_api):
    rows = [["a", 1, "y", 1], ["a", 2, "y", 1], ["b", 2, "y", 1]]
    reply = shared_api.put("/v1/conditionals/c", {"given": ["A", "B"], "variables": ["C"], "rows": rows})
    reply.refused("invalid-request", "A = 'b', B = 1")


def test_values_keep_their_type_and_every_digit(shared_api, put):
    values = ["true", "1", '"01"', "2.5", str(2**64 + 1), "0.1234567890123456789012", "1e-400", '""']
    put('"normalize": true, "rows": [' + ", ".join(f"[{value}, 1]" for value in values) + "]").ok()
    assert all(f"[{value},0.125]" in shared_api.get("/v1/distributions/t").text for value in values)
    for value in values:
        reply = shared_api.post("/v1/probability", data=f'{{"source": "t", "event": {{"X": {value}}}}}', headers=JSON)
        assert reply["probability"] == 0.125


@pytest.mark.parametrize(
    ("stored", "asked"), [("1", 1), (1, "1"), ("True", True), (True, "true"), (2.5, "2.50"), (1, 1.0)]
)
def test_a_value_is_found_by_how_it_is_written(shared_api, stored, asked):
    source = {"variables": ["X"], "rows": [[stored, 0.25], ["other", 0.75]]}
    assert shared_api.answer("probability", source=source, event={"X": asked})["probability"] == 0.25


def test_values_that_rows_do_not_show_come_back(shared_api):
    values = {"A": ["a", "b", "c"], "B": [1, 2]}
    shared_api.store("t", {"variables": ["A", "B"], "values": values, "rows": [["a", 2, 0.5], ["b", 1, 0.5]]})
    assert shared_api.get("/v1/distributions/t")["values"] == values


def test_a_probability_too_small_for_a_double_is_text(shared_api, put):
    put(rows_of('1 "3.2e-5000"')).ok()
    tiny = shared_api.answer("joint", source="t")["distribution"]["rows"][1][1]
    assert float(Fraction(tiny) * 10**5000) == pytest.approx(3.2, rel=1e-11)
    assert shared_api.answer("probability", source="t", event="X == 1")["log_probability"] == pytest.approx(
        math.log(3.2) - 5000 * math.log(10)
    )


def test_smoothing_reaches_outcomes_and_combinations_never_seen(shared_api):
    fields = {"given": ["A"], "variables": ["B"], "values": {"A": [0, 1], "B": ["x", "y"]}, "smoothing": "1/2"}
    for counts in ({"rows": [[0, "x", 1], [0, "x", 2]], "normalize": True}, {"samples": [[0, "x"]] * 3}):
        shared_api.store("c", fields | counts)
        assert [row[2] for row in shared_api.get("/v1/conditionals/c?exact=true")["rows"]] == [
            "7/8",
            "1/8",
            "1/2",
            "1/2",
        ]


def test_a_range_has_exact_decimals_and_includes_its_stop(shared_api):
    assert list(chances(shared_api, uniform("p", steps(0, 1, 0.1)))) == ["0", *(f"0.{n}" for n in range(1, 10)), "1"]
    assert list(chances(shared_api, uniform("p", steps(1, 0, -0.4)))) == ["1", "0.6", "0.2"]


def test_weights_stay_exact_where_they_can_and_say_so_where_not(shared_api):
    harmonic = {"variables": ["n"], "values": {"n": steps(1, 500)}, "weight": "1 / n"}
    assert Fraction(chances(shared_api, harmonic)["1"]) == 1 / sum(Fraction(1, n) for n in range(1, 501))
    longer = harmonic | {"values": {"n": steps(1, 100_000)}}
    assert chances(shared_api, longer, False)["1"] == pytest.approx(1 / math.fsum(1 / n for n in range(1, 100_001)))
    for name, source in {"longer": longer, "bell": harmonic | {"weight": "exp(-n)"}}.items():
        shared_api.store(name, source)
        shared_api.ask("marginals", source=name, exact=True).refused("invalid-request", "irrational", pointer="/exact")


def test_a_weight_far_from_its_peak_does_not_underflow(shared_api):
    source = {
        "variables": ["x"],
        "values": {"x": [0, 1]},
        "weight": "0.5 * normal_pdf(x, 100, 1) + exp(-(x - 200) ** 2)",
    }
    assert chances(shared_api, source, False)["0"] == pytest.approx(math.exp(-99.5), rel=1e-9, abs=0)


def test_weights_whose_total_overflows_are_still_normalized(shared_api):
    source = uniform("k", [1, 2]) | {"weight": "2 ** 1023.5"}
    assert chances(shared_api, source, False) == {"1": 0.5, "2": 0.5}


def test_a_histogram_takes_the_nearest_point_and_ties_go_up(shared_api):
    source = {
        "variables": ["x"],
        "values": {"x": [0.3, 0.1, 0.2]},
        "fit": "histogram",
        "samples": [0.05, 0.15, 0.249, 0.35],
    }
    assert chances(shared_api, source) == {"0.3": "1/4", "0.1": "1/4", "0.2": "1/2"}


def test_a_kernel_density_agrees_with_scipy(shared_api):
    samples = np.random.default_rng(1).normal(2, 1, 200).round(2).tolist()
    source = {"variables": ["x"], "values": {"x": steps(0, 5, 0.25)}, "fit": "kde", "samples": samples}
    density = stats.gaussian_kde(samples)(np.linspace(0, 5, 21))
    assert list(chances(shared_api, source, False).values()) == pytest.approx(density / density.sum())


@pytest.mark.parametrize("unit", [1, 1e-5])
def test_a_mixture_finds_its_components_in_any_unit_and_order(shared_api, unit):
    generator = np.random.default_rng(2)
    samples = (np.concatenate([generator.normal(2, 0.3, 900), generator.normal(7, 0.5, 300)]) * unit).tolist()
    source = {"variables": ["x"], "values": {"x": [n * unit for n in range(10)]}, "fit": "mixture", "components": 2}
    fitted = chances(shared_api, source | {"samples": samples}, False)
    edges = np.arange(11) - 0.5
    masses = np.diff(0.75 * stats.norm(2, 0.3).cdf(edges) + 0.25 * stats.norm(7, 0.5).cdf(edges))
    assert list(fitted.values()) == pytest.approx(masses, abs=0.03)
    assert chances(shared_api, source | {"samples": samples[::-1]}, False) == fitted
