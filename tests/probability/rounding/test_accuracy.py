"""Every function and operator against mpmath, on arguments of every size."""

import math
import os
import random
from decimal import Context, Decimal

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
from service.probability.values.domains import Domain
from tests.support.tables import uniform

EXAMPLES = int(os.environ.get("EXAMPLES", 20))
mp = mpmath.mp.clone()
mp.dps = 700
WIDE = Context(700)


def log_choices(n, k):
    return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)


def log_beta(a, b):
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


REFERENCES = {
    "exp": mp.exp,
    "log": mp.log,
    "sqrt": mp.sqrt,
    "floor": mp.floor,
    "ceil": mp.ceil,
    "binomial_pmf": lambda k, n, p: mp.exp(log_choices(n, k) + k * mp.log(p) + (n - k) * mp.log1p(-p)),
    "geometric_pmf": lambda k, p: p * mp.exp((k - 1) * mp.log1p(-p)),
    "hypergeometric_pmf": lambda k, n, m, d: mp.exp(log_choices(m, k) + log_choices(n - m, d - k) - log_choices(n, d)),
    "poisson_pmf": lambda k, rate: mp.exp(k * mp.log(rate) - rate - mp.loggamma(k + 1)),
    "exponential_pdf": lambda x, rate: rate * mp.exp(-rate * x),
    "normal_pdf": mp.npdf,
    "lognormal_pdf": lambda x, mu, sigma: mp.npdf(mp.log(x), mu, sigma) / x,
    "beta_pdf": lambda x, a, b: mp.exp((a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - log_beta(a, b)),
    "gamma_pdf": lambda x, a, s: mp.exp((a - 1) * mp.log(x / s) - x / s - mp.loggamma(a)) / s,
}


class Draws(random.Random):
    """Decimals from ordinary to extreme, often near the mode of a density, where its terms cancel."""

    def size(self, widest=60):
        span = min(self.choice([1, 3, 8, 20, 60, 350]), widest)
        return Decimal(f"{self.uniform(1, 10):.{self.choice([0, 2, 16])}f}e{self.randint(-span, span)}")

    def signed(self, widest=60):
        return self.size(widest) * self.choice([-1, 1])

    def count(self):
        return self.randint(1, 10 ** self.choice([1, 2, 3, 4, 6, 9, 12, 15, 18, 25, 40]))

    def probability(self):
        size = self.size(350)
        small = size / 11 if size < 10 else 1 / size
        return self.choice([small, WIDE.subtract(1, small)])

    def near(self, center, spread):
        return WIDE.fma(Decimal(self.gauss(0, self.choice([1, 10, 100]))).quantize(Decimal("1e-9")), spread, center)

    def count_near(self, mean, least, most):
        return min(max(int(self.near(mean, Decimal(mean).sqrt())), least), most)

    def binomial(self):
        n, p = self.count(), self.probability()
        return self.choice([0, n, *[self.count_near(WIDE.multiply(n, p), 0, n)] * 4]), n, p

    def hypergeometric(self):
        marked, draws, total = sorted(self.count() for _ in range(3))
        return self.count_near(marked * draws // total, max(0, marked + draws - total), marked), total, marked, draws

    def poisson(self):
        rate = self.size()
        return self.choice([self.count(), self.count_near(rate, 0, 10**99)]), rate

    def normal(self):
        mean, sd = self.signed(), self.size()
        return self.near(mean, sd), mean, sd

    def lognormal(self):
        mu, sigma = self.signed(2), min(self.size(), Decimal(5))
        return Context(90).exp(self.near(mu, sigma)), mu, sigma

    def beta(self):
        a, b = self.size(), self.size()
        mean = Context(90).divide(a, WIDE.add(a, b))
        x = self.near(mean, (a * b / (a + b) ** 2 / (a + b + 1)).sqrt())
        return x if 0 < x < 1 else self.probability(), a, b

    def gamma(self):
        shape, scale = self.size(), self.size()
        return abs(self.near(WIDE.multiply(shape, scale), shape.sqrt() * scale)), shape, scale

    def close_pair(self):
        x = self.size()
        return x, WIDE.fma(x, min(self.size(), 1 / self.size(), Decimal(3)), x)


FORMULAS = {
    "binomial_pmf(a, b, c)": Draws.binomial,
    "binomial_pmf(a, b, sqrt(c) ** 2)": Draws.binomial,
    "geometric_pmf(a, b)": lambda draw: (draw.count(), draw.probability()),
    "hypergeometric_pmf(a, b, c, d)": Draws.hypergeometric,
    "poisson_pmf(a, b)": Draws.poisson,
    "poisson_pmf(a, exp(log(b)))": Draws.poisson,
    "poisson_pmf(a, exp(-b))": lambda draw: (draw.count(), draw.size(5)),
    "exponential_pdf(a, b)": lambda draw: (draw.size(), draw.size()),
    "normal_pdf(a, b, c)": Draws.normal,
    "normal_pdf(a * sqrt(2), b * sqrt(2), exp(log(c)))": Draws.normal,
    "lognormal_pdf(a, b, c)": Draws.lognormal,
    "beta_pdf(a, b, c)": Draws.beta,
    "gamma_pdf(a, b, c)": Draws.gamma,
    "gamma_pdf(a, sqrt(b), c)": Draws.gamma,
    "exp(a)": lambda draw: (draw.signed(300),),
    "exp(a) - 1": lambda draw: (draw.signed(300),),
    "1 - exp(-a * b)": lambda draw: (draw.size(), draw.size()),
    "exp(a) - 1 - a": lambda draw: (draw.signed(),),
    "exp(a) / exp(b)": Draws.close_pair,
    "exp(-a) - exp(-b)": Draws.close_pair,
    "log(a)": lambda draw: (draw.probability(),),
    "log(a) - log(b)": Draws.close_pair,
    "1 - (1 - exp(-a))": lambda draw: (draw.size(2),),
    "(1 - exp(-a)) - (1 - exp(-b))": lambda draw: (draw.size(2), draw.size(2)),
    "1 - (b + (1 - b) / (1 + exp(a)))": lambda draw: (draw.signed(2), min(draw.size(3), Decimal("0.9"))),
    "1 - (1 - exp(-a)) * (1 - exp(-b))": lambda draw: (draw.size(2), draw.size(2)),
    "1 - (1 - exp(-a)) ** b": lambda draw: (draw.size(2), draw.size(8)),
    "(1 + exp(a)) / (1 + exp(b)) - 1": lambda draw: (draw.signed(2), draw.signed(2)),
    "exp(a - log(1 + exp(a)))": lambda draw: (draw.signed(2),),
    "log(1 + exp(a))": lambda draw: (draw.signed(2),),
    "1 - exp(a) / (1 + exp(a))": lambda draw: (draw.signed(2),),
    "sqrt(a) - sqrt(b)": Draws.close_pair,
    "sqrt(a) * sqrt(b) / exp(c)": lambda draw: (draw.size(350), draw.size(350), draw.signed(3)),
    "a ** b": lambda draw: (draw.probability(), draw.signed()),
    "(-a) ** b": lambda draw: (draw.probability(), draw.count()),
    "sqrt(a) ** b": lambda draw: (draw.probability(), draw.signed()),
    "1 - a ** b": lambda draw: (draw.probability(), draw.size()),
    "1 - binomial_pmf(0, a, b)": lambda draw: (draw.count(), draw.probability()),
    "max(exp(a), exp(b)) - min(exp(a), exp(b))": Draws.close_pair,
    "floor(a * sqrt(2)) - ceil(a * sqrt(2) + b)": lambda draw: (draw.signed(), draw.size(1)),
    "(a * sqrt(2)) % b": lambda draw: (draw.signed(), draw.size()),
}


def relative_errors(formula, examples):
    """Of the examples, evaluated as one array. Beyond the range of doubles, in thousandths of the log."""
    rows, nowhere = Axis(len(examples)), Node((), ())
    columns = dict(zip("abcd", zip(*examples, strict=True), strict=False))
    variables = {name: Variable(name, Domain(list(column)), rows, nowhere) for name, column in columns.items()}
    term = Evaluation(variables, split=False)(parse(formula), FOR_LIKELIHOODS).term
    assert term.worst == Kind.NUMBER, examples[term.kinds.argmax()]
    for row, arguments in enumerate(examples):
        truth = eval(formula, REFERENCES | {name: mp.mpf(str(column[row])) for name, column in columns.items()})
        number = term.numbers[row : row + 1].rounded()
        assert number.signs().item() == mp.sign(truth), arguments
        if truth:
            mantissa, scale = (mp.mpf(part.item()) for part in number.arrays)
            log = mp.log(abs(truth))
            yield float(abs(mp.log(abs(mantissa)) + scale - log) / max(1, abs(log) / 1000)), arguments


@pytest.mark.parametrize("together", [1, 10])
@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_is_right_over_its_whole_range(formula, together):
    draw = Draws(f"{formula} {together}")
    for _ in range(EXAMPLES // together):
        examples = [FORMULAS[formula](draw) for _ in range(together)]
        for error, arguments in relative_errors(formula, examples):
            assert error < 1e-9, arguments


def posterior(api, values, **observation):
    answer = api.answer("bayes", prior=uniform("p", values), observations=[observation])
    return [row[1] for row in answer["distribution"]["rows"]]


CHANCE = {"given": ["p"], "variables": ["Hit"], "values": {"p": [1e-18, 1e-15], "Hit": [True, False]}}


@pytest.mark.parametrize(
    "observation",
    [
        {"likelihood": "1 - p", "times": 10**15},
        {"likelihood": "exp(-p)", "times": 10**15},
        {"likelihood": "1 - sqrt(p) ** 2", "times": 10**15},
        {"likelihood": "(1 - p) ** 1e15"},
        {"likelihood": "binomial_pmf(0, 1e15, p)"},
        {"likelihood": "1 - p * x", "data": {"x": [0.5, 1.5]}, "times": 5 * 10**14},
        {"likelihood": [[1e-18, "0.999999999999999999"], [1e-15, "0.999999999999999"]], "times": 10**15},
        {"table": CHANCE | {"weight": "p if Hit else 1 - p"}, "observed": {"Hit": False}, "times": 10**15},
        {"table": CHANCE | {"weight": "1 - exp(-p) if Hit else exp(-p)"}, "observed": {"Hit": False}, "times": 10**15},
        {"table": CHANCE | {"weight": "sqrt(p) ** 2 if Hit else 1 - p"}, "data": {"Hit": [False]}, "times": 10**15},
    ],
)
def test_a_likelihood_near_1_can_be_repeated(shared_api, observation):
    rare, common = math.exp(-0.001), math.exp(-1)
    expected = [rare / (rare + common), common / (rare + common)]
    assert posterior(shared_api, [1e-18, 1e-15], **observation) == pytest.approx(expected, rel=1e-9)


def test_a_far_tail_may_lie_beside_ordinary_values(shared_api):
    assert posterior(shared_api, [0, 1e4], likelihood="normal_pdf(1e4, p, 0.01) + normal_pdf(-1e4, p, 0.01)")[1] == 1


def test_hard_entries_are_found_among_easy_ones(shared_api):
    source = [uniform(name, list(range(100))) for name in "AB"]
    ties = {"sqrt(A) * sqrt(B) == A": 199, "exp(A) + exp(-B) > exp(A)": 10_000, "log(A + 1) - log(B + 1) > 0": 4950}
    for event, count in ties.items():
        assert shared_api.answer("probability", source=source, event=event)["probability"] == pytest.approx(count / 1e4)


def test_values_that_doubles_merge_are_never_compared_wrongly(shared_api):
    source = [uniform(name, list(range(50, 150))) for name in "ABCD"]
    total = "(exp(-A) + 1) + B + C + D - 1"
    assert shared_api.answer("probability", source=source, event=f"{total} != 300")["probability"] == pytest.approx(1)
    reply = shared_api.ask("probability", source=source, event=f"{total} > 300 + exp(-100)")
    reply.refused("bad-expression", "too close to call")


def test_working_to_more_digits_is_charged_but_common_likelihoods_need_none():
    grid = {"x": Variable("x", Domain(list(range(1, 10_001))), Axis(10_000), Node((), ()))}

    def evaluate(formula):
        with Budget(Limits(max_operations=20_000_000), Memory()):
            assert Evaluation(grid, split=False)(parse(formula), FOR_LIKELIHOODS).term.worst == Kind.NUMBER

    evaluate("1 - exp(-x * 1e-15)")
    evaluate("1 - (1 - x * 1e-15) ** 1000")
    evaluate("1 - 1 / (1 + exp(-x / 20))")
    evaluate("1 - exp(x / 20) / (1 + exp(x / 20))")
    evaluate("binomial_pmf(2000, 1000000, x / 1e6)")
    evaluate("normal_pdf(x + 1e18, 1e18, 0.001)")
    with pytest.raises(Problem, match="more digits"):
        evaluate("sqrt(1e15 + x) - sqrt(1e15)")
