"""A CSV file of cases, scored."""

import csv
import io
import math
import random

import pytest

from service.api.endpoints.examples import SCREENING
from service.probability.questions import batch
from tests.support.datasets import CSV, as_csv


def score(api, data, query="source=cases&variables=Disease"):
    api.store("cases", {"tables": SCREENING})
    return api.post(f"/v1/batch?{query}", data=data, headers=CSV)


def scored(*arguments):
    return list(csv.DictReader(io.StringIO(score(*arguments).ok().data.decode("utf-8-sig"))))


def test_each_case_gets_the_posteriors_that_json_gives(shared_api):
    data = "Clinic\n\nid;test\n007;positive\n8;\n;\n9; negative\n"
    rows = scored(shared_api, data, "source=cases&variables=Disease&keep=ID")
    cases = [{"Test": "positive"}, {}, {}, {"Test": "negative"}]
    results = shared_api.answer("batch", source="cases", variables=["Disease"], cases=cases)["results"]
    assert list(rows[0]) == ["id", "test", "P(Disease=yes)", "P(Disease=no)", "log_evidence", "error"]
    assert [row["id"] for row in rows] == ["007", "8", "", "9"]
    for row, result in zip(rows, results, strict=True):
        assert float(row["P(Disease=yes)"]) == result["marginals"]["Disease"]["yes"]
        assert (float(row["log_evidence"]), row["error"]) == (result["log_evidence"], "")


def test_a_mistaken_case_fails_alone_and_an_empty_line_of_one_column_is_a_case(shared_api):
    rows = scored(shared_api, "Test\npositiv\n\npositive\n\n", "source=cases&exact=true")
    assert [row["P(Disease=yes)"] for row in rows] == ["", "1/100", "2/3"]
    assert rows[0]["error"].startswith("unknown-value")


def test_decimal_commas_find_numeric_values(shared_api):
    shared_api.store("dose", {"variables": ["Dose"], "rows": [[0.5, 0.25], [1, 0.75]]})
    rows = scored(shared_api, ";Dose\n0;0,5\n1;1,0\n", "source=dose")
    assert [math.exp(float(row["log_evidence"])) for row in rows] == pytest.approx([0.25, 0.75])


def test_formulas_stay_text(shared_api):
    rows = scored(shared_api, "=id,Test\n@SUM(1),=1+1\n-5,\n'=2,\n", "source=cases&keep=%3Did")
    assert [row["'=id"] for row in rows] == ["'@SUM(1)", "-5", "'=2"]
    assert rows[0]["Test"] == "'=1+1"


@pytest.mark.parametrize(
    ("data", "query", "code", "mention"),
    [
        ("id,Test\n1,positive\n", "source=cases", "unknown-variable", "keep="),
        ("Test,TEST\npositive,positive\n", "source=cases", "bad-file", "Two columns"),
        ("Test,Disease\npositive\n", "source=cases", "bad-file", "Line 2"),
        ("Test\npositive\n", "", "invalid-request", "source="),
        ("Test\npositive\n", "source=nothing", "not-found", "nothing"),
        ("Test\npositive\n", "source=cases&variables=Diseas", "unknown-variable", "'Disease'"),
    ],
)
def test_a_file_that_cannot_be_scored_is_refused(shared_api, data, query, code, mention):
    score(shared_api, data, query).refused(code, mention)


def test_a_marker_is_not_observed_unless_the_variable_has_that_value(shared_api):
    shared_api.store("region", {"variables": ["Region"], "rows": [["NA", 0.25], ["EU", 0.75]]})
    rows = scored(shared_api, "Region\nNA\n?\nnull\n'EU'\n", "source=region&exact=true")
    assert [row["P(Region=NA)"] for row in rows] == ["1", "1/4", "1/4", "0"]
    assert [row["Region"] for row in rows] == ["NA", "?", "null", "EU"]


def test_cases_take_names_and_other_markers(shared_api):
    rows = scored(shared_api, "positive\n-\nNA\n", "source=cases&exact=true&names=Test&missing=-")
    assert [row["P(Disease=yes)"] for row in rows] == ["2/3", "1/100", ""]


def test_a_marker_among_decimal_commas_leaves_them_numbers(shared_api):
    shared_api.store("dose", {"variables": ["Dose"], "rows": [[0.5, 0.25], [1, 0.75]]})
    rows = scored(shared_api, "id;Dose\na;0,5\nb;NA\n", "source=dose&keep=id&exact=true")
    assert [row["P(Dose=0.5)"] for row in rows] == ["1", "1/4"]


def test_a_file_that_holds_its_own_answers_is_refused(shared_api):
    data, query = "Test,Disease\npositive,no\npositive,yes\n", "source=cases&variables=Disease&exact=true"
    score(shared_api, data, query).refused("invalid-request", "'Disease'", "keep=")
    rows = scored(shared_api, data, query + "&keep=Disease")
    assert [(row["Disease"], row["P(Disease=yes)"]) for row in rows] == [("no", "2/3"), ("yes", "2/3")]
    filled_in = scored(shared_api, data + "positive,NA\n", query)
    assert [row["P(Disease=yes)"] for row in filled_in] == ["0", "1", "2/3"]


def test_a_scored_file_names_its_sources(shared_api):
    first = shared_api.store("source-a", {"variables": ["A"], "rows": [["y", 1]]})["revision"]
    second = shared_api.store("source-b", {"variables": ["B"], "rows": [["y", 1]]})["revision"]
    reply = score(shared_api, "A\ny\n", "source=source-a,source-b").ok()
    assert reply.headers["Bayesd-Sources"] == f"source-a@{first},source-b@{second}"


@pytest.mark.parametrize("unknown", ["refuse", "skip"])
@pytest.mark.parametrize("asked", ["Disease", "Root"])
def test_a_file_in_blocks_gets_the_results_of_its_cases_alone(shared_api, monkeypatch, asked, unknown):
    monkeypatch.setattr(batch, "MOST_AT_ONCE", 7)
    monkeypatch.setattr(batch, "GROUP", 4)
    age = {"variables": ["Age"], "values": {"Age": {"cuts": [18]}}, "samples": [1, 30, 40]}
    die = {"variables": ["Die"], "samples": [0, 1, 2, 2]}
    shared_api.store("mixed", {"tables": [*SCREENING, age, die], "define": {"Root": "sqrt(Die)"}})
    choices = {"Test": ["positive", "negative", "odd"], "Age": [3.5, 18, "< 18"], "Die": [0, 1, 2, 7], "Root": [0, 1]}
    rng = random.Random(0)
    columns = {name: [rng.choice([*values, None, None]) for _ in range(120)] for name, values in choices.items()}
    rows = scored(shared_api, as_csv(columns), f"source=mixed&variables={asked}&unknown={unknown}")
    for row, cells in zip(rows, zip(*columns.values(), strict=True), strict=True):
        case = dict(zip(columns, cells, strict=True))
        question = {"source": "mixed", "variables": [asked], "unknown": unknown}
        (result,) = shared_api.answer("batch", cases=[case], **question)["results"]
        assert bool(row["error"]) == ("error" in result)
        for value, probability in result.get("marginals", {}).get(asked, {}).items():
            assert float(row[f"P({asked}={value})"]) == pytest.approx(probability)


def test_a_file_may_have_more_cases_than_json(shared_api):
    rows = scored(
        shared_api, "id,Test\n" + "1,positive\n2,\n" * 6000, "source=cases&variables=Disease&keep=id&exact=true"
    )
    assert [row["P(Disease=yes)"] for row in rows] == ["2/3", "1/100"] * 6000
