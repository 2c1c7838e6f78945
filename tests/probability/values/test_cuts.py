"""A variable with cuts takes a number wherever it takes a value."""

import math
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.probability.values.cuts import cut_domain

CUTS = {"Age": {"cuts": [18, 65]}}
BINS = ["< 18", "18 to 65", ">= 65"]
AGE = {"variables": ["Age"], "values": CUTS, "rows": [["< 18", 0.2], ["18 to 65", 0.5], [">= 65", 0.3]]}
RISKS = dict(zip(BINS, [Fraction(1, 10), Fraction(1, 5), Fraction(1, 2)], strict=True))
ILL = {
    "given": ["Age"],
    "variables": ["Ill"],
    "values": CUTS,
    "rows": [row for name, risk in RISKS.items() for row in ([name, "y", str(risk)], [name, "n", str(1 - risk)])],
}
decimals = st.decimals(-5, 5, places=1)


def probability(api, event, source=(AGE, ILL), **more):
    return api.answer("probability", source=list(source), event=event, exact=True, **more)["probability"]


@given(st.sets(decimals, min_size=1, max_size=6), decimals)
def test_a_number_is_above_as_many_cuts_as_its_code_says(cuts, number):
    domain = cut_domain("X", sorted(cuts))
    expected = sum(cut <= number for cut in cuts)
    assert [domain.find(form) for form in (number, float(number), str(number))] == [expected] * 3


def test_a_number_that_a_double_cannot_tell_from_a_cut_finds_its_own_bin():
    domain = cut_domain("X", [Decimal("0.1")])
    assert [domain.find(Decimal("0.09999999999999999999999")), domain.find(0.1)] == [0, 1]


@pytest.mark.parametrize(("age", "risk"), [(-3, "1/10"), (18, "1/5"), ("64.99", "1/5"), (65, "1/2"), (">= 65", "1/2")])
def test_a_number_finds_its_bin_wherever_it_is_observed(shared_api, age, risk):
    for supposing in ({"given": {"Age": age}}, {"given": {"Age": [age]}}, {"given": f"Age == {age!r}"}):
        assert probability(shared_api, {"Ill": "y"}, **supposing) == risk
    assert probability(shared_api, {"Ill": "y"}, do={"Age": age}) == risk
    results = shared_api.answer("batch", source=[AGE, ILL], cases=[{"Age": age}], exact=True)["results"]
    assert results[0]["marginals"]["Ill"]["y"] == risk


def test_soft_evidence_may_name_each_bin_by_a_number(shared_api):
    assert probability(shared_api, {"Age": 70}, soft={"Age": {"3": 0, "40": 1, ">= 65": 1}}) == "3/8"
    twice = {"Age": {"3": 0, "4": 1, "40": 1, "70": 1}}
    shared_api.ask("marginals", source=AGE, soft=twice).refused("invalid-request", "already named")


def test_samples_and_counts_are_counted_in_their_bins(shared_api):
    samples = {"variables": ["Age"], "values": CUTS, "samples": [1, 17.5, 18, 90]}
    counts = {"variables": ["Age"], "values": CUTS, "counts": [[1, 1], [17.5, 1], [18, 1], [90, 1]]}
    for table in (samples, counts):
        marginal = shared_api.answer("marginals", source=table)["marginals"]["Age"]
        assert marginal == {"< 18": 0.5, "18 to 65": 0.25, ">= 65": 0.25}


def test_the_data_of_bayes_find_their_bins(shared_api):
    prior = {"variables": ["Ward"], "rows": [["a", 0.5], ["b", 0.5]]}
    rows = [["a", "< 18", 0.5], ["a", "18 to 65", 0.5], ["b", "< 18", 0.25], ["b", "18 to 65", 0.75]]
    observation = {"table": {**AGE, "given": ["Ward"], "rows": rows}, "data": {"Age": [3, 4.5, 30]}}
    answer = shared_api.answer("bayes", prior=prior, observations=[observation], exact=True)
    assert answer["distribution"]["rows"] == [["a", "8/11"], ["b", "3/11"]]


def test_a_table_with_cuts_may_be_given_a_numeric_variable(shared_api):
    ages = {"variables": ["Age"], "samples": [10, 17, 18, 70]}
    assert probability(shared_api, {"Ill": "y"}, source=[ages, ILL]) == "9/40"


def test_tables_that_cut_a_variable_differently_do_not_fit(shared_api):
    other = {"variables": ["Age"], "values": {"Age": {"cuts": [18, 60]}}, "samples": [1, 20, 70]}
    shared_api.ask("marginals", source=[other, ILL]).refused("incompatible-tables", ">= 60")


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ("Age < 18", "1/5"),
        ("Age >= 18.0", "4/5"),
        ("18 <= Age < 65", "1/2"),
        ("65 > Age", "7/10"),
        ("Age != '< 18'", "4/5"),
        ("not Age < 65", "3/10"),
        ("(Age >= 18) + (Age >= 65) == 1", "1/2"),
    ],
)
def test_a_comparison_along_a_cut_is_answered(shared_api, event, expected):
    assert probability(shared_api, event) == expected


@pytest.mark.parametrize(
    "event",
    [
        "Age > 40",
        "Age < 40",
        "Age > 18",
        "Age <= 65",
        "18 < Age",
        "Age + 1 >= 19",
        "max(Age, 3) < 18",
        "Age < Age",
        "Age != 40",
        "Age != '40'",
        "Age not in [40]",
        "not Age == 40",
        "not (Age < 18 or Age == 40)",
    ],
)
def test_an_expression_that_needs_more_than_the_bin_is_refused(shared_api, event):
    shared_api.ask("probability", source=AGE, event=event).refused("bad-expression", "only by its bin", "'65'")


def test_cuts_survive_storing_reading_back_renaming_and_deriving(api):
    api.store("first", {"tables": [AGE, ILL]})
    document = api.get("/v1/models/first").json
    assert [table["values"] for table in document["tables"]] == [CUTS, CUTS]
    api.store("second", document)
    renamed = [{"table": "second", "rename": {"Age": "Years"}}]
    assert probability(api, {"Ill": "y"}, renamed, given={"Years": 70}) == "1/2"
    api.answer("joint", source="second", variables=["Ill"], per=["Age"], save_as="ill")
    api.answer("condition", source="second", variables=["Age"], given={"Ill": "y"}, save_as="age")
    assert api.get("/v1/conditionals/ill")["values"] == api.get("/v1/distributions/age")["values"] == CUTS


def test_a_long_cut_is_stored_whole(api):
    body = '{"variables": ["X"], "values": {"X": {"cuts": [0.10000000000000000000001]}}, "samples": [0.1, 0.2, 1]}'
    api.put("/v1/distributions/long?format=json", data=body).ok()
    assert probability(api, {"X": 0.1}, ["long"]) == "1/3"


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_sheet_gets_the_names_of_the_bins(shared_api, format):
    shared_api.store("named-bins", {"variables": ["Age"], "values": {"Age": {"cuts": [-5, 3]}}, "samples": [-9, 0, 9]})
    sheet = shared_api.get(f"/v1/distributions/named-bins?format={format}").data
    shared_api.put(f"/v1/distributions/bins-again?format={format}", data=sheet).ok()
    assert [row[0] for row in shared_api.get("/v1/distributions/bins-again")["rows"]] == ["< -5", "-5 to 3", ">= 3"]


@pytest.mark.parametrize("format", ["bif", "xmlbif", "net"])
def test_a_network_file_gets_the_names_of_the_bins(shared_api, format):
    shared_api.store("cut-network", {"tables": [AGE, ILL]})
    file = shared_api.get(f"/v1/models/cut-network?format={format}").ok().data
    shared_api.put(f"/v1/models/cut-network-again?format={format}", data=file).ok()
    assert list(shared_api.answer("marginals", source="cut-network-again")["marginals"]["Age"]) == BINS


@pytest.mark.parametrize(
    ("cuts", "mention", "place"),
    [([], "empty", ""), ([2, 1], "ascend", "/1"), ([1, 1.0], "ascend", "/1"), (["1"], "number", "/0")],
)
def test_cuts_that_make_no_bins_are_refused(shared_api, cuts, mention, place):
    reply = shared_api.put("/v1/distributions/x", {**AGE, "values": {"Age": {"cuts": cuts}}})
    reply.refused("invalid-request", mention, pointer=f"/values/Age/cuts{place}")


@pytest.mark.parametrize("value", ["old", True])
def test_what_is_neither_a_number_nor_a_bin_is_refused(shared_api, value):
    shared_api.ask("marginals", source=AGE, given={"Age": value}).refused("unknown-value", "Give a number", "'< 18'")


def test_decimal_commas_find_their_bins_beside_cells_that_are_not_numbers(shared_api):
    shared_api.store("commas", {"tables": [AGE, ILL]})
    data = "Age;Ill\n17,5;y\n18 to 65;y\nadult;y\n65,0;y\n"
    answer = shared_api.post("/v1/evaluate?format=csv&source=commas&target=Ill", data=data).ok()
    assert (answer["cases"], answer["unscored"]) == (3, 1)
    assert answer["log_loss"] == pytest.approx(-sum(map(math.log, RISKS.values())) / 3)


@given(st.sets(decimals, min_size=1, max_size=4), st.sets(decimals, min_size=1, max_size=4), st.booleans())
def test_a_bin_finds_the_bin_that_holds_all_of_it(own, other, is_finer):
    coarse, fine = cut_domain("X", sorted(own)), cut_domain("X", sorted(other | own if is_finer else other))
    holders = [set() for _ in range(len(fine))]
    for twentieths in range(-102, 103):
        number = Decimal(twentieths) / 20
        holders[fine.find(number)].add(coarse.find(number))
    codes = coarse.codes_of(fine)
    found = range(len(fine)) if codes is None else codes.tolist()
    assert list(found) == [min(each) if len(each) == 1 else -1 for each in holders]


def test_a_table_may_have_fewer_of_its_parents_cuts(shared_api):
    def pension(cut):
        rows = [[cut - 1, False, 1], [cut, True, 1]]
        return {"given": ["Age"], "variables": ["Pension"], "values": {"Age": {"cuts": [cut]}}, "rows": rows}

    assert probability(shared_api, "Pension", [AGE, pension(65)]) == "3/10"
    shared_api.ask("probability", source=[AGE, pension(60)], event="Pension").refused("incompatible-tables", "18 to 65")


YOUNG = {"given": ["Age"], "variables": ["Ill"], "values": {"Age": {"cuts": [65]}, "Ill": ["n", "y"]}}
NUMBERS = {"variables": ["Age"], "rows": [[10, 0.2], [30, 0.5], [70, 0.3]]}


@pytest.mark.parametrize("parent", [AGE, NUMBERS])
@pytest.mark.parametrize("written", [30, "< 65"])
def test_a_cause_with_cuts_acts_in_the_whole_of_its_bin(shared_api, parent, written):
    source = [parent, YOUNG | {"causes": [["Age", written, "y", 0.5]]}]
    assert probability(shared_api, {"Ill": "y"}, source) == "7/20"
    observations = [{"table": source[1], "observed": {"Ill": "y"}}]
    posterior = shared_api.answer("bayes", prior=parent, observations=observations, exact=True)["distribution"]
    assert [row[-1] for row in posterior["rows"]] == ["2/7", "5/7", "0"]
    parameter = {"variable": "Ill", "value": "y", "given": {"Age": 70}}
    curve = shared_api.answer("sensitivity", source=source, event={"Ill": "y"}, parameter=parameter, at=[1], exact=True)
    assert curve["curve"][0][1] == "13/20"


def test_a_cause_with_cuts_takes_a_parent_that_has_only_their_names(shared_api):
    named = {"variables": ["Age"], "rows": [["< 65", 0.7], [">= 65", 0.3]]}
    assert probability(shared_api, {"Ill": "y"}, [named, YOUNG | {"causes": [["Age", 30, "y", 0.5]]}]) == "7/20"


def test_a_cause_whose_cut_divides_a_bin_does_not_fit(shared_api):
    divided = AGE | {"values": {"Age": {"cuts": [60]}}, "rows": [[10, 0.5], [70, 0.5]]}
    source = [divided, YOUNG | {"causes": [["Age", 30, "y", 0.5]]}]
    shared_api.ask("marginals", source=source).refused("incompatible-tables", "'>= 60'", "no one bin")


def test_a_note_says_when_a_table_for_each_bin_loses_the_cuts(shared_api):
    (note,) = shared_api.answer("joint", source=[AGE, ILL], per=["Age"], given="Age >= 18")["notes"]
    assert "'Age'" in note and "loses its cuts" in note


def test_a_parameter_is_given_only_the_parents_of_its_table(shared_api):
    parameter = {"variable": "Age", "value": 30, "given": {"Ill": "y"}}
    reply = shared_api.ask("sensitivity", source=[AGE, ILL], event={"Ill": "y"}, parameter=parameter)
    reply.refused("unknown-variable", "'Ill' is not among the given variables of the table of 'Age'")
