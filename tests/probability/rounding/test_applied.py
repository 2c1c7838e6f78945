"""Likelihoods from applied statistics, on grids so wide that most hypotheses lie far out in a tail."""

import itertools
import math

import mpmath
import pytest

from service.base.limits import Budget, Limits, Memory
from service.base.problems import Problem
from service.probability.engine.factors import Axis, Node
from service.probability.expressions.evaluation import Evaluation
from service.probability.expressions.operators import FOR_LIKELIHOODS
from service.probability.expressions.syntax import parse
from service.probability.expressions.terms import Kind
from service.probability.expressions.variables import Variable
from service.probability.rounding.recipes import among_jobs
from service.probability.values.domains import Domain
from tests.support.tables import steps, uniform

mp = mpmath.mp.clone()
mp.dps = 1500
REFERENCES = {
    "exp": mp.exp,
    "log": mp.log,
    "binomial_pmf": lambda k, n, p: math.comb(n, int(k)) * p ** int(k) * (1 - p) ** int(n - k),
    "poisson_pmf": lambda k, rate: rate ** int(k) * mp.exp(-rate) / math.factorial(int(k)),
    "normal_pdf": mp.npdf,
}
DATA = {"x": [2, 31, 60], "y": [1, 1, 0]}
# The least and the greatest of `a`, then of `b`.
LINEAR = (-5, 5), (-1, 1)
STEEP = (-50, 50), (-20, 20)
GENTLE = (-5, 2), (-0.1, 0.09)
SHAPE_AND_SCALE = (0.5, 2.5), (3, 50)
CHANCES = (0, 0.9), (0.01, 0.9)
# Constants are sums of powers of 2, or quotients of the arguments, so that Python reads them exactly.
MODELS = {
    "pooled tests": ("binomial_pmf(7, 10, 1 - (1 - b) ** 1000)", CHANCES),
    "imperfect pooled tests": ("binomial_pmf(7, 10, 0.875 * (1 - (1 - b) ** 999) + 0.125 * (1 - b) ** 999)", CHANCES),
    "noisy or": ("binomial_pmf(y, 1, 1 - (1 - a) * (1 - b) ** (20 * x))", CHANCES),
    "cure fraction": ("(1 - a) * b * exp(-b * x) if y == 1 else 1 - (1 - a) * (1 - exp(-40 * b * x))", CHANCES),
    "mixture": ("a * normal_pdf(x, 60 * b, 1) + (1 - a) * normal_pdf(x, 30, 15)", CHANCES),
    "interval censoring": ("(1 - exp(-((x + 1) / b) ** a)) - (1 - exp(-(x / b) ** a))", SHAPE_AND_SCALE),
    "right censoring": (
        "a / b * (x / b) ** (a - 1) * exp(-(x / b) ** a) if y == 1 else 1 - (1 - exp(-(x / b) ** a))",
        SHAPE_AND_SCALE,
    ),
    "log-logistic": ("1 / (1 + (b / (x + 1)) ** (9 * a)) - 1 / (1 + (b / x) ** (9 * a))", SHAPE_AND_SCALE),
    "two hits": ("binomial_pmf(y, 1, (1 - exp(-(x / b) ** a)) ** 2)", SHAPE_AND_SCALE),
    "Hill": ("binomial_pmf(y, 1, x ** (9 * a) / (b ** (9 * a) + x ** (9 * a)))", SHAPE_AND_SCALE),
    "logistic": ("binomial_pmf(y, 1, 1 / (1 + exp(-(a + b * x))))", STEEP),
    "logistic in logs": ("exp(y * (a + b * x) - log(1 + exp(a + b * x)))", STEEP),
    "logistic in powers": ("(1 / (1 + exp(a + b * x))) ** y * (1 - 1 / (1 + exp(a + b * x))) ** (1 - y)", STEEP),
    "guessing": ("binomial_pmf(y, 1, 0.25 + 0.75 / (1 + exp(-(a + b * x))))", STEEP),
    "three parameters": ("binomial_pmf(y, 1, 0.25 + 0.75 * exp(a + b * x) / (1 + exp(a + b * x)))", STEEP),
    "four parameters": ("binomial_pmf(y, 1, 1 + (0.125 - 1) / (1 + exp(a + b * x)))", STEEP),
    "log first": ("exp(-log(1 + exp(a + b * x)) + y * (a + b * x))", STEEP),
    "log of a logistic": ("binomial_pmf(y, 1, exp(a + b * x - log(1 + exp(a + b * x))))", STEEP),
    "ordinal": ("1 / (1 + exp(-(a + 1 + b * x))) - 1 / (1 + exp(-(a + b * x)))", STEEP),
    "softmax": ("binomial_pmf(y, 1, (exp(a) + exp(b * x)) / (1 + exp(a) + exp(b * x)))", STEEP),
    "complementary log-log": ("binomial_pmf(y, 1, 1 - exp(-exp(a + b * x)))", GENTLE),
    "natural mortality": ("binomial_pmf(y, 1, 0.125 + (1 - 0.125) * (1 - exp(-exp(a + b * x))))", GENTLE),
    "Poisson regression": ("poisson_pmf(y, exp(a + b * x))", GENTLE),
    "excess zeros": ("0.25 * (y == 0) + 0.75 * poisson_pmf(y, exp(a + b * x))", GENTLE),
    "no zeros": ("poisson_pmf(y + 1, exp(a + b * x)) / (1 - exp(-exp(a + b * x)))", GENTLE),
    "negative binomial": ("(2 / (2 + exp(a + b * x))) ** 2 * (1 - 2 / (2 + exp(a + b * x))) ** y", LINEAR),
}


def spaced(ends, count):
    least, greatest = ends
    return [round(least + (greatest - least) * n / (count - 1), 6) for n in range(count)]


def variables(**values):
    return {name: Variable(name, Domain(each), Axis(len(each)), Node((), ())) for name, each in values.items()}


def exact(number):
    return mp.mpf(str(number))


@pytest.mark.parametrize("model", MODELS)
def test_a_posterior_is_right_even_in_its_tails(shared_api, model):
    formula, ranges = MODELS[model]
    first, second = (spaced(ends, 4) for ends in ranges)
    data = {name: column for name, column in DATA.items() if name in parse(formula).names()}
    rows = [dict(zip(data, map(exact, row), strict=True)) for row in zip(*data.values(), strict=True)] or [{}]
    likelihoods = {
        (a, b): mp.fprod(eval(formula, REFERENCES | row | {"a": exact(a), "b": exact(b)}) for row in rows)
        for a, b in itertools.product(first, second)
    }
    observation = {"likelihood": formula} | ({"data": data} if data else {})
    prior = [uniform("a", first), uniform("b", second)]
    answer = shared_api.answer("bayes", prior=prior, observations=[observation], discrete=True)
    total = mp.fsum(likelihoods.values())
    assert len(answer["distribution"]["rows"]) == len(likelihoods)
    for a, b, probability in answer["distribution"]["rows"]:
        wanted = likelihoods[a, b] / total
        if wanted:
            assert abs(exact(probability) / wanted - 1) < 1e-9 * max(1, -mp.log(wanted) / 1000)
        else:
            assert probability == 0


@pytest.mark.parametrize("model", MODELS)
def test_a_likelihood_seldom_needs_more_digits(model):
    formula, ranges = MODELS[model]
    first, second = (spaced(ends, 100) for ends in ranges)
    # This pays for the doubles, and for more digits at about 1% of the entries.
    with Budget(Limits(max_operations=100_000_000), Memory()):
        column = Evaluation(variables(a=first, b=second, **DATA | {"y": [0, 1]}), split=False)(
            parse(formula), FOR_LIKELIHOODS
        )
    assert column.term.worst == Kind.NUMBER


def test_a_weight_may_be_a_difference_of_cdfs(shared_api):
    weight = "(1 - exp(-((t + 1) / 10) ** 3)) - (1 - exp(-(t / 10) ** 3))"
    source = uniform("t", steps(0, 300)) | {"weight": weight}
    answer = shared_api.answer("probability", source=source, event="t >= 250")
    assert answer["log_probability"] == pytest.approx(-(25**3), rel=1e-12)


@pytest.mark.parametrize(("jobs", "count"), [(1, 20_000), (100, 300)])
def test_too_long_a_climb_is_refused_before_it_starts(jobs, count):
    grid = variables(x=list(range(2000, 2000 + count)))
    with Budget(Limits(), Memory()) as account, among_jobs(jobs), pytest.raises(Problem, match="more digits"):
        Evaluation(grid, split=False)(parse("(sqrt(2) + exp(-x)) - sqrt(2)"), FOR_LIKELIHOODS)
    assert account.operations < 1e9


@pytest.mark.parametrize("stop", [33, 51])
def test_defined_values_that_doubles_merge_can_be_compared(shared_api, stop):
    source = [uniform("t", steps(51 - stop, 51, 3)), *(uniform(name, steps(0, stop, 3)) for name in "uv")]
    answer = shared_api.answer(
        "probability", source=source, define={"X": "u + exp(-t)", "Y": "v + exp(-t)"}, event="X > Y"
    )
    assert answer["probability"] == pytest.approx((1 - 1 / (stop / 3 + 1)) / 2)


def test_a_close_call_among_too_many_outcomes_to_list_is_refused(shared_api):
    names = [f"D{n}" for n in range(400)]
    event = " + ".join(names) + " + (exp(-1e6) + sqrt(2) > sqrt(2)) > 1000"
    reply = shared_api.ask("probability", source=[uniform(name, steps(1, 6)) for name in names], event=event)
    reply.refused("bad-expression", "too close to call")


def test_a_log_is_not_cancelled_outside_its_range(shared_api):
    reply = shared_api.ask("probability", source=uniform("x", [0, 1]), event="exp(x + log(exp(x) - 2)) < 9")
    reply.refused("bad-expression", "outside its range")


def test_values_near_one_short_decimal_are_not_written_alike(shared_api):
    source = [uniform(name, steps(0, 51, 3)) for name in "tuv"]
    define = {"X": "1 + (exp(-t) - u) / (1 + abs(max(v, exp(-t))))"}
    assert shared_api.answer("probability", source=source, define=define, event="X > 0")[
        "probability"
    ] == pytest.approx(19 / 36)


def test_an_odds_ratio_stays_in_machine_words():
    chances = spaced((0.0002, 0.02), 100)
    column = Evaluation(variables(A=chances, B=chances), split=False)(parse("B / (1 - B) / (A / (1 - A))"))
    assert column.term.numbers.bits <= 26
