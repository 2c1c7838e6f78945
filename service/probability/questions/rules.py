"""Bayes' rule and diagnostic tests from three numbers."""

from fractions import Fraction

from service.base.problems import Problem, invalid
from service.probability.questions.answers import DiagnosticTestAnswer, Probability, RuleAnswer
from service.probability.questions.situation import log_of
from service.probability.values.integers import allow_exact
from service.probability.values.notation import write_numbers
from service.probability.values.numbers import Rational


def rule(
    prior: Fraction, likelihood: Fraction, evidence: Fraction | None, likelihood_otherwise: Fraction | None, exact: bool
) -> RuleAnswer:
    both = prior * likelihood
    if evidence is not None and likelihood_otherwise is None:
        if not both <= evidence <= both + 1 - prior:
            raise invalid(
                f"No joint distribution has these numbers: with this prior and likelihood, the evidence is from "
                f"{float(both):.10g} to {float(both + 1 - prior):.10g}, not {float(evidence):.10g}.",
                "evidence",
            )
    elif evidence is None and likelihood_otherwise is not None:
        evidence = both + (1 - prior) * likelihood_otherwise
    else:
        raise invalid("Give either evidence or likelihood_otherwise.")
    if not evidence:
        raise Problem("impossible-evidence", "The evidence has probability 0, so nothing can be concluded from it.")
    return {
        "posterior": _ratio(both, evidence, exact),
        "evidence": _ratio(evidence, 1, exact),
        "log_evidence": log_of(Rational.of(evidence)),
    }


def diagnostic_test(
    prevalence: Fraction, sensitivity: Fraction, specificity: Fraction, population: int, exact: bool
) -> DiagnosticTestAnswer:
    shares = {
        "true_positive": prevalence * sensitivity,
        "false_positive": (1 - prevalence) * (1 - specificity),
        "false_negative": prevalence * (1 - sensitivity),
        "true_negative": (1 - prevalence) * specificity,
    }
    positive = shares["true_positive"] + shares["false_positive"]
    return {
        "positive": _ratio(positive, 1, exact),
        "positive_predictive_value": _ratio(shares["true_positive"], positive, exact),
        "negative_predictive_value": _ratio(shares["true_negative"], 1 - positive, exact),
        "likelihood_ratio_positive": _ratio(sensitivity, 1 - specificity, exact),
        "likelihood_ratio_negative": _ratio(1 - sensitivity, specificity, exact),
        "counts": {name: _count(share * population) for name, share in shares.items()},
    }


def _ratio(numerator: Fraction, denominator: Fraction | int, exact: bool) -> Probability | None:
    if not denominator:
        return None
    ratio = Rational.of(numerator / denominator)
    if exact:
        allow_exact(1, ratio.bits)
    return write_numbers(ratio, exact)[0]


def _count(people: Fraction) -> int | float:
    return int(people) if people.denominator == 1 else float(people)
