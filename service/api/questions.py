"""Questions about a source."""

import secrets
from collections.abc import Callable
from typing import Any

from flask import Response
from marshmallow import Schema

from service.api.asking import Asked, Body, distribution
from service.api.examples import DICE, POSITIVE, SCREENING
from service.api.preconditions import OF_SAVING
from service.api.routing import Blueprint, View
from service.api.schemas import answers, questions
from service.probability.problems import invalid
from service.probability.questions import basics
from service.probability.questions import sensitivity as sensitivities
from service.probability.questions.dependence import dependence as rank_dependence
from service.probability.questions.situation import Answer
from service.probability.questions.summary import summary as summarize

blueprint = Blueprint("questions", __name__, url_prefix="/v1", description="Questions about a source.")


def question(
    path: str, operation: str, body: type[Schema], answer: type[Schema], **example: Any
) -> Callable[[View], View]:
    errors, headers = ([404, 409, 412], OF_SAVING) if issubclass(body, questions.Saving) else ([404], [])
    return blueprint.endpoint(
        "POST", path, operation, body=body, answer=answer, example=example, errors=errors, parameters=headers
    )


@question(
    "/probability",
    "askProbability",
    questions.ProbabilityQuestion,
    answers.ProbabilityAnswer,
    source=DICE,
    event="First + Second == 7",
)
def probability(body: Body) -> Answer:
    """The probability of an event"""
    asked = Asked(body)
    return asked.answer(basics.probability(asked.situation(), body["event"]))


@question(
    "/condition",
    "askCondition",
    questions.ConditionQuestion,
    answers.DistributionAnswer,
    source=SCREENING,
    given=POSITIVE,
    variables=["Disease"],
)
def condition(body: Body) -> Answer | Response:
    """A distribution, given an event"""
    return distribution(body, lambda asked: basics.joint(asked.situation(), body.get("variables")))


@question(
    "/joint",
    "askJoint",
    questions.JointQuestion,
    answers.DistributionAnswer,
    source=DICE,
    define={"Sum": "First + Second"},
    variables=["Sum"],
)
def joint(body: Body) -> Answer | Response:
    """A joint, marginal or conditional distribution"""
    return distribution(body, lambda asked: basics.joint(asked.situation(), body.get("variables"), body.get("per", ())))


@question(
    "/marginals", "askMarginals", questions.VariablesQuestion, answers.MarginalsAnswer, source=SCREENING, given=POSITIVE
)
def marginals(body: Body) -> Answer:
    """Each variable's own distribution"""
    asked = Asked(body)
    return asked.answer(basics.marginals(asked.situation(), body.get("variables")))


@question(
    "/most-likely",
    "askMostLikely",
    questions.VariablesQuestion,
    answers.MostLikelyAnswer,
    source=SCREENING,
    given=POSITIVE,
)
def most_likely(body: Body) -> Answer:
    """The most likely outcome

    With fewer than all the variables, the others are summed out first.
    """
    asked = Asked(body)
    return asked.answer(basics.most_likely(asked.situation(), body.get("variables")))


@question(
    "/summary",
    "askSummary",
    questions.SummaryQuestion,
    answers.SummaryAnswer,
    source=DICE,
    define={"Sum": "First + Second"},
    variable="Sum",
)
def summary(body: Body) -> Answer:
    """One variable's mode, moments, quantiles and interval"""
    asked = Asked(body)
    if "variable" not in body and len(asked.network.variables) > 1:
        raise invalid("The source has several variables, so one must be named.", "variable")
    name = body.get("variable") or next(iter(asked.network.variables))
    interval = body.get("interval", questions.DEFAULT_INTERVAL)
    return asked.answer(summarize(asked.situation(), name, body.get("quantiles", ()), interval, body["cdf"]))


@question(
    "/sample",
    "askSample",
    questions.SampleQuestion,
    answers.SampleAnswer,
    source=DICE,
    given="First + Second > 9",
    size=5,
    seed=1,
)
def sample(body: Body) -> Answer:
    """Exact random draws, however rare what is given"""
    asked = Asked(body)
    seed = body["seed"] if "seed" in body else secrets.randbits(32)
    return asked.answer(basics.sample(asked.situation(), body.get("variables"), body["size"], seed))


@question(
    "/dependence",
    "askDependence",
    questions.DependenceQuestion,
    answers.DependenceAnswer,
    source=SCREENING,
    target="Disease",
)
def dependence(body: Body) -> Answer:
    """What to observe next: variables by their mutual information with a target"""
    asked = Asked(body)
    return asked.answer(rank_dependence(asked.situation(), body["target"], body.get("variables")))


@question(
    "/sensitivity",
    "askSensitivity",
    questions.SensitivityQuestion,
    answers.SensitivityAnswer,
    source=SCREENING,
    event={"Disease": "yes"},
    given=POSITIVE,
    parameter={"variable": "Disease", "value": "yes"},
    at=[0.001, 0.01, 0.1],
)
def sensitivity(body: Body) -> Answer:
    """How an answer moves with one entry of a table, or which entries move it most"""
    asked = Asked(body)
    if "parameter" not in body:
        return asked.answer(sensitivities.ranking(asked.situation, asked.network, body["event"], body.get("top", 10)))
    at = body.get("at", questions.DEFAULT_CURVE)
    answer = sensitivities.curve(asked.situation, asked.network, body["event"], body["parameter"], at)
    return asked.answer(answer)
