"""Comparing arms, and predicting a column."""

import pytest
from playwright.sync_api import expect

from tests.explorer.steps import DROP, button, card, downloaded, field, figure, link, run_curl

COUNTS = [["A", False, 880], ["A", True, 120], ["B", False, 855], ["B", True, 145]]
PEAK = "(line) => [...line.points].reduce((a, b) => (b.y < a.y ? b : a)).x"


def test_arms_are_compared_and_counts_added_once(page, server):
    server.store("shop", {"given": ["Arm"], "variables": ["Bought"], "counts": COUNTS})
    page.goto("/#/conditionals/shop/experiment")
    expect(page.locator(".verdict")).to_have_text("The chance that B is the best: 95%")
    expect(page.locator("tbody tr").nth(1).locator("td").nth(2)).to_contain_text("20.7%")
    peaks = [page.locator(f"polyline.{kind}").evaluate(PEAK) for kind in ("main", "event")]
    low, high = (float(page.locator(f"svg text:text-is('{mark}')").get_attribute("x")) for mark in ("12%", "14%"))
    assert [12 + 2 * (peak - low) / (high - low) for peak in peaks] == pytest.approx([12, 14.5], abs=0.05)
    assert run_curl(page)["arms"][1]["probability_best"] == pytest.approx(0.9502, abs=1e-4)
    field(page, "New cases of A, true").fill("400")
    button(page, "Add").dblclick()
    expect(page.locator(".verdict")).to_have_text("The chance that A is the best: >99.9%")
    expect(page.locator("tbody tr").first).to_contain_text("loss ≈0%")
    assert ["A", True, 520] in server.get("/v1/conditionals/shop")["counts"]


def test_one_rate_is_estimated_from_a_distribution(page, server):
    server.store("coin", {"variables": ["Toss"], "counts": [["H", 7], ["T", 1]]})
    page.goto("/#/distributions/coin/experiment")
    expect(page.locator(".verdict")).to_have_text("The rate is about 80%")
    expect(page.locator(".card:has(.verdict)")).to_contain_text("flat prior")


def test_a_column_is_predicted_and_tested_on_rows_that_the_model_never_saw(page, server, tmp_path):
    def row(n):
        sky, road = ("rain", "wet") if n % 2 else ("sun", "dry")
        return f'"day\n{n}";{sky};{road};{"wet" if n % 10 == 0 else road}\n'

    page.goto("/")
    page.evaluate(DROP, ["roads.csv", 'Day;"Sky, at noon";Leak;Road\n' + "".join(map(row, range(200)))])
    button(page, "Predict a column instead").click()
    field(page, "Column to predict").select_option("Road")
    field(page, "Leak").uncheck()
    button(page, "Learn and test").click()
    expect(page.locator(".verdict")).to_contain_text("On 40 rows held out")
    model = server.get("/v1/models/roads")
    assert model["graph"].keys() == {"Road", "Sky, at noon"}
    assert sum(row[-1] for row in model["tables"][0]["counts"]) == 160
    lesson, test = (downloaded(page, f"roads-{part}.csv", tmp_path).read_text() for part in ("learn", "test"))
    assert all((row(n) in lesson) != (row(n) in test) for n in range(200))
    answer = run_curl(page, tmp_path, tab="Test")
    right = [str(cases) for actual, predicted, cases in answer["confusion"] if actual == predicted]
    assert 0.8 < answer["accuracy"] < 1
    assert sorted(card(page, "Confusion").locator("b").all_text_contents()) == sorted(right)
    expect(card(page, "Calibration").locator("circle")).to_have_count(len(answer["calibration"]))
    expect(figure(page, "Right with no other column")).to_have_text(f"{100 * answer['baseline']['accuracy']:g}%")
    expect(page.get_by_alt_text("The graph of roads")).to_be_visible()


def choose_to_predict(page, target, top=""):
    page.goto("/#/predict")
    expect(button(page, "Learn and test")).to_be_visible()
    cases = "".join(f"{'xy'[n < 50]};{'pq'[n % 2]};{n % 50 + 100 * (n < 50)}.5\n" for n in range(100))
    page.evaluate(DROP, ["cases.csv", f"{top}Kind;Side;Mass\n{cases}"])
    field(page, "Column to predict").select_option(target)


@pytest.mark.parametrize("top", ["Survey\n\n", "sep=;\n", "\n"])
def test_the_columns_to_predict_are_found_under_a_title(page, top):
    choose_to_predict(page, "Kind", top)
    button(page, "Learn and test").click()
    expect(page.locator(".verdict")).to_contain_text("On 20 rows held out, Kind is")


def test_a_number_is_said_to_be_predicted_only_to_its_range(page):
    choose_to_predict(page, "Mass")
    button(page, "Learn and test").click()
    expect(page.locator(".verdict")).to_contain_text("the range of Mass, one of 5,")


def test_no_score_is_shown_for_choices_that_changed_while_it_learned(page):
    held = []
    page.route("**/v1/models/cases?*", lambda route: held.append(route), times=1)
    choose_to_predict(page, "Kind")
    with page.expect_request("**/v1/models/cases?*"):
        button(page, "Learn and test").click()
    field(page, "Mass").uncheck()
    held[0].continue_()
    expect(link(page, "Open cases")).to_be_visible()
    expect(page.locator("main form")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".verdict")).to_have_count(0)
    button(page, "Learn and test").click()
    expect(page.locator(".request")).to_contain_text("ignore=Mass")
