import math
from decimal import Decimal

import pytest
from scipy import stats

from tests.support.tables import DIE, table, uniform

X = uniform("X", [0, 1, 2, 3])


@pytest.mark.parametrize(
    "truth",
    [
        "0.1 + 0.2 == 0.3",
        "1 / 3 * 3 = 1",
        "-2 ** 2 == -4 and 2 ** -1 == 0.5 and 2 ** 3 ** 2 == 512 and (-2) ** 3 == -8",
        "2 + 3 * 4 == 14 and 10 - 2 - 3 == 5 and 12 / 2 / 3 == 2 and 2 * 3 % 4 == 2",
        "-7 // 2 == -4 and -7 % 3 == 2 and 0.3 // 0.1 == 3 and 0.3 % 0.1 == 0",
        "not 1 == 2 and not not true",
        "true or false and false",
        "1 < 2 <= 2 != 3 > 0",
        "(1 if false else 2 if true else 3) == 2",
        "round(2.5) == 3 and round(-2.5) == -3 and round(1.005, 2) == 1.01 and round(1250, -2) == 1300",
        "floor(-0.5) == -1 and ceil(0.1) == 1 and abs(-3) == 3 and min(3, 1, 2) == 1 and max(1, 2.5) == 2.5",
        "sqrt(0.01) == 0.1 and sqrt(2) ** 2 == 2 and exp(log(7)) == 7 and floor(log(1000) / log(10)) == 3",
        "(2 > 1) + (3 > 1) == 2",
        "1e9 * exp(-X * 0) + 1e9 == 2e9 and floor(1e12 + exp(0)) == 1000000000001",
        "1e20 ** 0 == 1 and binomial_pmf(3, 3, 0.0003333333333333333) > 0 and binomial_pmf(0, 2, 1e-20) < 1",
        "(364 / 365) ** 66430 < 0.5 and 0.999 ** 10000 < 0.5 and 1.5 ** 100000 > 1.5 ** 99999",
        "(" + " ".join(f"{n} if X == {n} else" for n in range(500)) + " -1) == X",
        "2 ** 200 + 1 - 2 ** 200 == 1 and 9007199254740993 != 9007199254740992",
        "4611686018427387904 * 4 / 8 == 2305843009213693952",
        "exp(-5000) > 0 and exp(5000) > exp(4999) and 1e-400 > 0 and log(1e-400) < -921",
        "3 in [1, 1 + 2] and 3 not in [] and -1 in (-1, 2) and 'a' in ['a',]",
        "'it\\'s' == \"it's\"",
        "false and 1 / 0 > 0 or true or 1 / 0 > 0",
        "binomial_pmf(1, 3, 0.1) == 0.243 and geometric_pmf(2, 0.25) == 0.1875",
        "hypergeometric_pmf(1, 5, 2, 2) == 0.6",
        "exp(-50) + 1 > 1 and exp(-5000) + 1 != 1 and 1 - exp(-800) < 1 and exp(1e-400) > 1",
        "exp(-1e6) + 1 > 1 and exp(-1e6) + 1 not in [1, 2] and 0.1 + 0.9 / (1 + exp(-1e6)) < 1",
        "exp(-50) + 1 not in [1] and sqrt(2) ** 2 in [2] and sqrt(2) * sqrt(3) == sqrt(6)",
        "sqrt(2) > 1.4142135623730950488 and sqrt(2) < 1.4142135623730950489 and sqrt(1e40 + 1) > 1e20",
        "floor(1 - exp(-50)) == 0 and ceil(1 + exp(-50)) == 2 and floor(-exp(-5000)) == -1",
        "round(0.5 - exp(-50)) == 0 and round(sqrt(2) ** 2 / 4) == 1 and round(sqrt(2), 20) == 1.4142135623730950488",
        "floor(exp(50)) == 5184705528587072464087 and exp(100) // 1 % 1000 == 118 and sqrt(8) % sqrt(2) == 0",
        "sqrt(2) ** 2 - 2 == 0 and sqrt(sqrt(2) ** 2 - 2) == 0 and log(sqrt(2) ** 2 / 2) == 0",
        "min(1, 1 - exp(-1e6)) > 0.5 and max(1, 1 + exp(-50)) > 1 and min(1, 1 + exp(-50)) == 1",
        "(-1) ** (sqrt(2) ** 2 + 1) == -1 and (-exp(0)) ** (2 ** 60 + 1) == -1 and 0 ** exp(-800) == 0",
        "exp(1e20 + 1) / exp(1e20) == exp(1) and sqrt(2) * 1e308 + 1.7e308 > 3e308",
        "poisson_pmf(3 + exp(-50), 1) == 0 and poisson_pmf(sqrt(2) ** 2, 1) == exp(-1) / 2",
        "binomial_pmf(2 ** 60 + 1, 2 ** 60, 0.5) == 0 and binomial_pmf(2 ** 60, 2 ** 60 + 1, exp(0)) == 0",
        "poisson_pmf(0, 0) == 1 and poisson_pmf(1e9, 0) == 0 and binomial_pmf(0, 1e9, 0 * exp(1)) == 1",
        "beta_pdf(0, 1, 1e6) == 1e6 and beta_pdf(1, 1e6, 2) == 0 and gamma_pdf(0, 1, 4) == 0.25",
        "beta_pdf(1, 10 ** (4 * X), 1) == 10 ** (4 * X) and gamma_pdf(0, 1 + X * 1e9, 2) == (X == 0) / 2",
        "gamma_pdf(0, 1e9, 1) == 0 and gamma_pdf(0, 1 + 1e-30, 1) == 0 and lognormal_pdf(0, 1e200, 1) == 0",
        "normal_pdf(1e4, 0, 0.01) > 0 and normal_pdf(1e4, 0, 0.01) == normal_pdf(-1e4, 0, 0.01)",
        "exp(X) / (2 * 3 + exp(X) + X) * 2 == 2 * exp(X) / (6 + X + exp(X))",
        "exp(X) / (exp(X) + exp(X)) == 0.5 and exp(0) / (2 - exp(0) + 3) == 0.25",
        " + ".join(["sqrt(2)"] * 1500) + " == 1500 * sqrt(2)",
    ],
)
def test_what_holds(shared_api, truth):
    assert shared_api.answer("probability", source=X, event=truth, exact=True)["probability"] == "1"
    assert shared_api.answer("probability", source=X, event=f"not ({truth})")["probability"] == 0


@pytest.mark.parametrize(
    ("event", "code", "mention"),
    [
        ("X <", "bad-expression", "ends too soon"),
        ("", "bad-expression", "ends too soon"),
        ("X > 1 && X < 3", "bad-expression", "Write and"),
        ("X.real > 1", "bad-expression", "character 2"),
        ("__import__('os')", "bad-expression", "no function"),
        ("1_1 > X", "bad-expression", "unexpected"),
        ("X + 1", "bad-expression", "true or false"),
        ("X and true", "bad-expression", "true or false"),
        ("Risk > 'low'", "bad-expression", "text as a number"),
        ("X == 1 or Risk + 1 > 0", "bad-expression", "text as a number"),
        ("Risk == X", "bad-expression", "never text"),
        ("1 / X > 2", "bad-expression", "divides by zero"),
        ("X ** -1 > 2", "bad-expression", "divides by zero"),
        ("log(X) > 0", "bad-expression", "outside its range"),
        ("sqrt(X - 1) > 0", "bad-expression", "outside its range"),
        ("normal_pdf(1, 0, X) > 0", "bad-expression", "outside its range"),
        ("binomial_pmf(1, 2, X) > 0", "bad-expression", "outside its range"),
        ("normal_pdf(X) > 0", "bad-expression", "x, mean, sd"),
        ("sqr(X) > 0", "bad-expression", "sqrt"),
        ("x > 0", "unknown-variable", "'X'"),
        ("Risk == low", "unknown-variable", "quotes"),
        ("Risk in ['low', 'hihg']", "unknown-value", "'high'"),
        ("(Risk if X > 1 else 'none') == 'hihg'", "unknown-value", "'high'"),
        ("exp(1e5) % 7 > 1", "bad-expression", "cannot be worked out accurately"),
        ("floor(exp(1e5)) > X", "bad-expression", "cannot be worked out accurately"),
        ("exp(-1e400 * X) > 0", "bad-expression", "cannot be worked out accurately"),
        ("normal_pdf(1e200, X, 1) > 0", "bad-expression", "cannot be worked out accurately"),
        ("exp(-1e6) + sqrt(2) > sqrt(2)", "bad-expression", "too close to call"),
        ("exp(-1e6) + sqrt(2) ** 2 in [1, 2]", "bad-expression", "too close to call"),
        ("1 / (sqrt(2) ** 2 - X) > 0", "bad-expression", "divides by zero"),
        ("(-2) ** (1 + exp(-50)) < 0", "bad-expression", "outside its range"),
        ("(-2) ** 1.00000000000000000001 < 0", "bad-expression", "outside its range"),
        ("binomial_pmf(1, 2, 1 + exp(-50)) > 0", "bad-expression", "outside its range"),
        ("beta_pdf(X, 0.5, 1e6) > 0", "bad-expression", "is infinite"),
        ("gamma_pdf(X, 1 - 1e-30, 1) > 0", "bad-expression", "is infinite"),
        ("Risk != 3", "unknown-value", "Risk"),
        ("X == 'one'", "unknown-value", "'one'"),
        ("X == true", "unknown-value", "true"),
    ],
)
@pytest.mark.parametrize("field", ["event", "given"])
def test_a_mistake_never_gives_a_number(shared_api, field, event, code, mention):
    question = {"source": [X, table("Risk", low=0.5, high=0.5)], "event": "true", field: event}
    shared_api.ask("probability", **question).refused(code, mention, pointer=f"/{field}")


@pytest.mark.parametrize(
    ("question", "probability"),
    [
        ({"event": "X != 0 and 1 / X > 0.4"}, "1/2"),
        ({"event": "(1 / X if X > 0 else 0) > 0.4"}, "1/2"),
        ({"event": "1 / X > 0.4", "given": "X > 0"}, "2/3"),
        ({"event": "X == 1", "given": "X > 0 and 1 / X > 0.4"}, "1/2"),
        ({"event": "X == 0 or Y > 0.4", "define": {"Y": "1 / X"}}, "3/4"),
        ({"event": "X == 9"}, "0"),
        ({"event": "exp(-1e6 * X) + 1 > 1", "given": "X == 0"}, "1"),
        ({"event": "X == 0 and exp(-1e400 * X) > 0"}, "1/4"),
        ({"event": "Y == 1", "define": {"Y": "1 + exp(-50) * (X > 0)"}}, "1/4"),
        ({"event": "Y == 2.718281828459045", "define": {"Y": "exp(X)"}}, "1/4"),
        ({"event": "Y > 1", "define": {"Y": "1 + exp(-50 * X)"}}, "1"),
        ({"event": "Y == 1", "define": {"Y": "sqrt(X + 999) ** 2 - X - 998"}}, "1"),
        ({"event": "Never", "define": {"Never": "X > 9"}}, "0"),
        ({"event": {"Never": True}, "define": {"Never": "X > 9"}}, "0"),
        ({"event": "Size == 'huge'", "define": {"Size": "'huge' if X > 9 else 'small'"}}, "0"),
        ({"event": "L == 3", "define": {"L": "log(10 ** X) / log(10)"}}, "1/4"),
        ({"event": {"L": 2}, "define": {"L": "sqrt(X) ** 2"}}, "1/4"),
        ({"event": "Y == 0", "define": {"Y": "exp(-800 * X)"}}, "0"),
        ({"event": "X == 1", "define": {"Y": "X > 0"}, "do": {"X": 1}, "soft": {"Y": {"true": 1, "false": 2}}}, "1"),
        ({"event": "B == 4", "define": {"B": "A + 1", "A": "X"}}, "1/4"),
        ({"event": "`a ``b`` c` > 1 and android", "define": {"a `b` c": "X", "android": "true"}}, "1/2"),
    ],
)
def test_only_possible_outcomes_matter(shared_api, question, probability):
    assert shared_api.answer("probability", source=X, exact=True, **question)["probability"] == probability


def test_a_variable_of_mixed_values_can_be_guarded(shared_api):
    source = uniform("N", [1, True, "3+", 2])
    for event, probability in {"N == 1": 0.25, "N == true": 0.25, "N != '3+' and N > 1": 0.25, "N == N": 1}.items():
        assert shared_api.answer("probability", source=source, event=event)["probability"] == probability
    shared_api.ask("probability", source=source, event="N > 1").refused("bad-expression", "text as a number")


def test_two_variables_are_compared_by_how_their_values_are_written(shared_api):
    source = [uniform("A", [0, 1, 2, "3+"]), uniform("B", ["0", "1", "2", "3+"])]
    assert shared_api.answer("probability", source=source, event="A == B")["probability"] == 0.25


def test_defined_values_beyond_doubles_stay_apart(shared_api):
    question = {"source": uniform("X", [750, 800]), "define": {"Y": "-exp(-X)", "Z": "exp(X)"}, "variables": ["Y", "Z"]}
    marginals = shared_api.answer("marginals", **question)["marginals"]
    assert [float(Decimal(value).copy_abs().ln()) for name in "YZ" for value in marginals[name]] == pytest.approx(
        [-750, -800, 750, 800]
    )


def test_sensitivity_reaches_values_that_are_impossible_so_far(shared_api):
    x = {"variables": ["X"], "rows": [[0, 0.5], [1, 0.5], [2, 0]]}
    rows = [[y, z, p if z == "a" else f"{100 - int(p)}"] for y, p in enumerate(["10", "50", "90"]) for z in "ab"]

    def ranked(rows):
        source = [x, {"given": ["Y"], "variables": ["Z"], "rows": rows}]
        answer = shared_api.answer("sensitivity", source=source, define={"Y": "X"}, event={"Z": "a"}, exact=True)
        return {item["value"]: item["derivative"] for item in answer["parameters"] if item["variable"] == "X"}

    assert ranked(rows)[2] == "3/5"
    assert ranked(rows[:4]) == {0: "-2/5", 1: "2/5"}


def test_values_that_splitting_invents_are_neither_listed_nor_needed(shared_api):
    source = [uniform(name, list(range(20))) for name in "AB"]
    follower = {"given": ["One"], "variables": ["Y"], "rows": [[1, "y", 1]]}
    define = {"One": "(A + B + 1) - (B + A)", "Half": "1 / ((A + B + 2) - (B + A))"}
    answer = shared_api.answer("marginals", source=[*source, follower], define=define, variables=["One", "Half", "Y"])
    assert answer["marginals"] == {"One": {"1": 1}, "Half": {"0.5": 1}, "Y": {"y": 1}}


def test_definitions_may_not_loop_or_reuse_a_name(shared_api):
    shared_api.ask("joint", source=DIE, define={"A": "B", "B": "A"}).refused("incompatible-tables", "cycle")
    shared_api.ask("joint", source=DIE, define={"Die": "1"}).refused("incompatible-tables", pointer="/define/Die")
    shared_api.ask("joint", source=DIE, define={"A": "Dice"}).refused("unknown-variable", pointer="/define/A")


@pytest.mark.parametrize(
    ("formula", "reference"),
    [
        ("binomial_pmf(x, 4, 0.3)", stats.binom(4, 0.3).logpmf),
        ("binomial_pmf(x, 3, 1)", stats.binom(3, 1).logpmf),
        ("binomial_pmf(x, 100000, 0.3)", stats.binom(100000, 0.3).logpmf),
        ("poisson_pmf(x, 2.5)", stats.poisson(2.5).logpmf),
        ("poisson_pmf(x, 0)", stats.poisson(0).logpmf),
        ("geometric_pmf(x, 0.2)", stats.geom(0.2).logpmf),
        ("geometric_pmf(x, exp(-1))", stats.geom(math.exp(-1)).logpmf),
        ("hypergeometric_pmf(x, 10, 4, 7)", stats.hypergeom(10, 4, 7).logpmf),
        ("hypergeometric_pmf(x, 90000, 400, 7000)", stats.hypergeom(90000, 400, 7000).logpmf),
        ("normal_pdf(x, 100, 0.5)", stats.norm(100, 0.5).logpdf),
        ("lognormal_pdf(x, 1, 0.5)", stats.lognorm(0.5, scale=math.e).logpdf),
        ("beta_pdf(x, 1, 3.5)", stats.beta(1, 3.5).logpdf),
        ("gamma_pdf(x, 2.5, 3)", stats.gamma(2.5, scale=3).logpdf),
        ("exponential_pdf(x, 4)", stats.expon(scale=0.25).logpdf),
    ],
)
def test_densities_agree_with_scipy(shared_api, formula, reference):
    for x in (-1, 0, 0.5, 1, 3, 5):
        reply = shared_api.ask("bayes", prior=uniform("x", [x]), observations=[{"likelihood": formula}])
        if reference(x) == -math.inf:
            reply.refused("impossible-evidence")
        else:
            assert reply.ok()["log_evidence"] == pytest.approx(reference(x), rel=1e-10, abs=1e-12)


def test_an_object_observes_the_true_value_of_a_rounded_definition(shared_api):
    body = {"source": {"variables": ["X"], "rows": [[0, 0.5], [1, 0.5]]}, "define": {"Y": "1 + exp(-50) * X"}}
    alone = shared_api.answer("marginals", **body, variables=["X"], given={"Y": 1})
    batch = shared_api.answer("batch", **body, variables=["X"], cases=[{"Y": 1}] * 2)["results"]
    assert [answer["marginals"]["X"] for answer in (alone, *batch)] == [{"0": 1, "1": 0}] * 3


def test_a_definition_that_is_never_defined_is_pointed_at(shared_api):
    body = {"source": {"variables": ["X"], "rows": [[0, 1]]}, "define": {"Y": "1 / X"}}
    shared_api.ask("joint", **body).refused("bad-expression", "divides by zero", pointer="/define/Y")
