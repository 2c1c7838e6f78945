import math
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.base.limits import Budget, Limits, Memory
from service.base.problems import Problem
from service.formats.pictures import graph
from service.formats.pictures.scales import probability
from service.probability.networks.definitions import definitions

AWKWARD = ["<b>&amp;</b>", '"><script>x</script>', r"\N \G \l", "<<i>html</i>>", "]]>", "名前", "a -> b; }"]
TAGS = {"svg", "title", "desc", "g", "rect", "text", "path", "polygon", "polyline", "linearGradient", "stop", "marker"}


class Picture:
    """Also holds every picture to what all must be: small, finite, and with no script or style."""

    def __init__(self, data):
        assert len(data) < 500_000
        self.root = ElementTree.fromstring(data)
        for node in self.root.iter():
            node.tag = node.tag.removeprefix("{http://www.w3.org/2000/svg}")
            assert node.tag in TAGS
            for name, value in node.attrib.items():
                assert name not in ("style", "class", "href") and not name.startswith("on")
                assert name == "data-variable" or not ("nan" in value or "inf" in value)
                assert name not in ("width", "height") or float(value) >= 0
        self.texts = [node.text for node in self.root.iter("text")]

    def bars(self, side):
        return [float(bar.get(side)) for bar in self.root.iter("rect") if bar.get("fill") == "#3b5bdb"]

    def boxes(self):
        return {box.get("data-variable"): box for box in self.root.iterfind(".//g[@data-variable]")}


@pytest.fixture(scope="module")
def draw(shared_api):
    def draw(content):
        path = f"/v1/{shared_api.store('drawn', content)['kind']}s/drawn"
        reply = shared_api.get(f"{path}?format=svg")
        shared_api.delete(path).ok()
        assert reply.ok().headers["Content-Type"].startswith("image/svg+xml")
        return Picture(reply.data)

    return draw


def grid(start, stop, step=1):
    return {"start": start, "stop": stop, "step": step}


def weighed(weight, given=(), **values):
    variables = [name for name in values if name not in given]
    return {"given": list(given), "variables": variables, "values": values, "weight": weight}


def test_words_get_bars_as_long_as_their_probabilities(draw):
    picture = draw({"variables": ["Sky"], "rows": [["sun", 0.2], ["rain", 0.8], ["frogs", "3.2e-5000"], ["ash", 0]]})
    sun, rain, frogs, ash = picture.bars("width")
    assert (sun / rain, frogs, ash) == (pytest.approx(0.25, abs=0.001), 0, 0)
    assert " ".join(picture.texts) == "drawn P(Sky) Sky sun 0.2 rain 0.8 frogs 3.2e-5000 ash 0 probability"


def test_numbers_ascend_whatever_the_order_of_their_rows(draw):
    picture = draw({"variables": ["n"], "rows": [[10, 0.5], [-1, 0.125], [2, 0.375]]})
    heights = picture.bars("height")
    assert [height / heights[-1] for height in heights] == pytest.approx([0.25, 0.75, 1], abs=0.001)
    assert picture.texts[-4:] == ["-1", "2", "10", "n"]


def test_a_fine_grid_is_a_line_that_keeps_a_single_spike(draw):
    picture = draw(weighed("1 + 1000 * (x == 0.75001)", x=grid(0, 1, 0.00001)))
    points = [tuple(map(float, pair.split(","))) for pair in picture.root.find(".//polyline").get("points").split()]
    peak = min(points, key=lambda point: point[1])
    assert (peak[0] - points[0][0]) / (points[-1][0] - points[0][0]) == pytest.approx(0.75, abs=0.002)
    assert peak[1] == 0
    assert {"0.2", "0.8", "probability", "x (peaks of neighbouring values)"} <= set(picture.texts)


def test_of_many_words_the_likeliest_are_shown_and_the_rest_are_counted(draw):
    picture = draw({"variables": ["Word"], "rows": [[f"w{n}", n] for n in range(1000)], "normalize": True})
    assert "Word (40 of 1,000 shown)" in picture.texts
    assert [text for text in picture.texts if text.startswith("w")] == [f"w{n}" for n in range(960, 1000)]


def test_two_variables_are_a_heat_map_with_the_first_down_the_side(draw):
    rows = [["a", "x", 0.1], ["a", "y", 0.2], ["b", "y", 0.7]]
    texts = draw({"variables": ["Down", "Across"], "rows": rows}).texts
    assert " ".join(texts[2:12]) == "Down a b 0.1 0.2 0 0.7 x y Across"


def test_a_conditional_has_a_row_for_each_given_combination(draw):
    picture = draw(weighed("1 + 2 * (A == 'a' and B == 2 and C == 'y')", "AB", A=["a", "b"], B=[1, 2], C=["x", "y"]))
    assert picture.texts[1:7] == ["P(C | A, B)", "A, B", "a, 1", "a, 2", "b, 1", "b, 2"]
    assert picture.texts[7:15] == ["0.5", "0.5", "0.25", "0.75", "0.5", "0.5", "0.5", "0.5"]


def test_a_few_distributions_of_a_number_share_one_scale(draw):
    picture = draw(weighed("k <= most", ["most"], most=[1, 7], k=grid(0, 9)))
    assert {"most = 1", "most = 7"} <= set(picture.texts)
    heights = picture.bars("height")
    assert [height / heights[0] for height in heights] == pytest.approx([1] * 2 + [0.25] * 8, abs=0.001)


def test_many_columns_are_drawn_as_marginals(draw):
    rows = [["a"] * 30 + [0.25], ["a"] + ["b"] * 29 + [0.75]]
    picture = draw({"variables": [f"c{n}" for n in range(30)], "rows": rows})
    assert picture.texts[1] == "The marginals of the first 24 of 30 variables"
    assert picture.texts[2:11] == ["c0", "a", "1", "probability", "c1", "a", "0.25", "b", "0.75"]


@pytest.mark.parametrize(
    "content",
    [
        weighed("1", x=[7]),
        weighed("1", x=[True], y=["only"]),
        weighed("1", x=grid(10**18, 10**18 + 100)),
        weighed("1", x=[10**400 * n * n for n in range(60)], y=[5e-324, 1]),
        weighed("1", x=[10**60 + n for n in range(50)]),
        weighed("1", x=[5e-324 * n for n in range(50)]),
        weighed("1", x=[2**63 - 1 - n for n in range(50)] + [0.5, -(2**62)]),
        weighed("normal_pdf(x, y, 0.01)", ["y"], y=grid(0, 300), x=grid(0, 300)) | {"normalize": True},
        weighed("x + y", x=grid(0, 300), y=grid(0, 300)),
        weighed("1", ["n" * 200], **{"n" * 200: ["v" * 5000, "w"], "名" * 200: grid(0, 9)}),
        {"variables": ["a", "b"], "samples": [[f"a{n}", f"b{(n + 50) % 100}"] for n in range(100)] * 2},
    ],
)
def test_any_table_gets_a_picture_of_bounded_size(draw, content):
    picture = draw(content)
    assert "probability" in picture.texts
    assert float(picture.root.get("width")) == 720
    assert float(picture.root.get("height")) < 1000
    assert max(map(len, picture.texts)) < 150


VALUES = st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=30) | st.integers() | st.floats(-1e300, 1e300)


@settings(max_examples=30)
@given(st.integers(1, 3).flatmap(lambda width: st.lists(st.tuples(*[VALUES] * width), min_size=1, max_size=60)))
def test_any_values_make_a_well_formed_picture(draw, samples):
    samples = [[f"t{value}" if type(value) is str else value for value in row] for row in samples]
    assert "probability" in draw({"variables": list("abc"[: len(samples[0])]), "samples": samples}).texts


def test_names_and_values_stay_text_in_a_chart(draw):
    picture = draw({"variables": [AWKWARD[0]], "samples": [*AWKWARD, "bell\x07\uffff"]})
    assert {*AWKWARD, "bell\ufffd\ufffd"} <= set(picture.texts)


@pytest.mark.parametrize(
    ("p", "written"), [(0, "0"), (1, "1"), (1 / 3, "0.333"), (0.99999, ">0.999"), (1.234e-9, "1.23e-9")]
)
def test_only_the_impossible_reads_0_and_only_the_certain_1(p, written):
    assert probability(math.log(p) if p else -math.inf) == written


def test_a_model_is_a_graph_with_parents_above_children(draw):
    tables = [weighed("1", ["A"], A=[1, 2], B=[1, 2]), weighed("1", A=[1, 2], C=[1, 2])]
    picture = draw({"tables": tables, "define": {"Sum": "B + C"}, "labels": {"A": "The cause"}})
    names = list(picture.boxes())
    tops = {name: float(box.find("rect").get("y")) for name, box in picture.boxes().items()}

    def joined(attribute):
        ends = [line.get("data-boxes").split() for line in picture.root.iterfind(f".//path[@{attribute}]")]
        return {(names[int(a)], names[int(b)]) for a, b in ends}

    assert joined("marker-end") == {("A", "B"), ("B", "Sum"), ("C", "Sum")}
    assert joined("stroke-dasharray") == {("A", "C")}
    assert tops["A"] < tops["B"] < tops["Sum"] > tops["C"]
    assert picture.texts == ["drawn", "4 variables, 3 arrows", "B", "The cause", "C", "Sum"]


def test_names_and_labels_stay_text_in_a_graph(draw):
    tables = [{"variables": [name], "rows": [[1, 1]]} for name in [*AWKWARD, "x"]]
    picture = draw({"tables": tables, "labels": {"x": "<<b>\\N</b>>\x1b"}})
    assert list(picture.boxes()) == [*AWKWARD, "x"]
    assert picture.texts[2:] == [*AWKWARD, "<<b>\\N</b>>\ufffd"]


def network(size, parents):
    return definitions({f"v{n}": " + ".join(["1", *(f"v{parent}" for parent in parents(n))]) for n in range(size)})


def test_a_thousand_variables_are_laid_out_without_overlap_or_noise(capfd):
    choose = random.Random(1).sample
    boxes = Picture(graph(network(1100, lambda n: choose(range(n), min(n, 1))), {}, "large")).boxes()
    rects = sorted((float(box[1].get("y")), float(box[1].get("x"))) for box in boxes.values())
    assert len(rects) == 1100
    assert all(y < next_y or x + 96 <= next_x for (y, x), (next_y, next_x) in pairwise(rects))
    assert "long time" not in capfd.readouterr().err


def test_a_graph_too_tangled_to_lay_out_is_refused():
    with pytest.raises(Problem, match="a picture holds 10,000") as refusal:
        graph(network(60, range), {}, "tangle")
    assert refusal.value.code == "too-large"


def test_a_layout_is_charged_for_its_time():
    with Budget(Limits(max_operations=1_000_000), Memory()), pytest.raises(Problem, match="Laying out the graph"):
        graph(network(12, range), {}, "costly")


def test_threads_draw_the_same_graph():
    parts = network(40, lambda n: range(max(0, n - 2), n))
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: graph(parts, {}, "same"), range(12)))) == 1


LONG = "The customer, who had been with us for years, said {} when we asked about renewing the contract"


@pytest.mark.parametrize("others", [{}, {"Side": ["left", "right"]}])
def test_long_labels_are_cut_so_that_they_still_differ(draw, others):
    said = [LONG.format(word) for word in ("yes", "never", "maybe")]
    texts = draw(weighed("1", Said=said, **others)).texts
    assert [sum(word in text for text in texts) for word in ("yes", "never", "maybe")] == [1, 1, 1]


def test_labels_that_cannot_be_told_apart_in_the_room_are_numbered(draw):
    said = [LONG.format(first) + LONG.format(second) for first in "ab" for second in "ab"]
    cut = [text for text in draw(weighed("1", Said=said)).texts if "…" in text]
    assert len(set(cut)) == len(said)


def test_long_names_in_a_graph_still_differ(draw):
    tables = [{"variables": [LONG.format(word)], "rows": [[1, 1]]} for word in ("yes", "never")]
    boxes = draw({"tables": tables}).boxes()
    assert "never" in boxes[LONG.format("never")].find("text").text
