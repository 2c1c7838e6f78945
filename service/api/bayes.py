"""Bayes' rule: on a prior, on a stored belief, and on three numbers."""

from collections.abc import Sequence

from flask import Response

from service.api import preconditions
from service.api.access import Access
from service.api.asking import Asked, Body, distribution
from service.api.context import catalog
from service.api.examples import DISEASE, POSITIVE, TEST
from service.api.routing import Blueprint
from service.api.schemas import answers, questions
from service.api.schemas.fields import a_name
from service.api.stored import name_parameter
from service.api.wire import json_response
from service.probability.problems import within
from service.probability.questions import rules
from service.probability.questions.bayes import bayes
from service.probability.questions.likelihoods import Observation
from service.probability.questions.situation import Answer
from service.probability.sources import Reference
from service.probability.tables import grids
from service.store.catalog import DISTRIBUTION, Entry, Reading
from service.store.updates import Update

blueprint = Blueprint("bayes", __name__, url_prefix="/v1", description="Learning from evidence.")

_OBSERVATIONS = [{"table": TEST, "observed": POSITIVE}]


def _tables(body: Body) -> list[Entry]:
    return [observation["table"] for observation in body["observations"] if "table" in observation]


def _posterior(asked: Asked) -> Answer:
    body = asked.body
    observations = []
    for position, fields in enumerate(body["observations"]):
        with within("observations", position, "table"):
            table = {"table": asked.reading.tables([fields["table"]])[0]} if "table" in fields else {}
        observations.append(Observation(**fields | table))
    names: Sequence[str] = body.get("variables") or [
        n for n in asked.network.variables if n not in body.get("define", ())
    ]
    return bayes(asked.network, observations, names, body["exact"], body["bayes_table"])


@blueprint.endpoint(
    "POST",
    "/bayes",
    "askBayes",
    body=questions.BayesQuestion,
    example={"prior": DISEASE, "observations": _OBSERVATIONS},
    answer=answers.BayesAnswer,
    errors=[404, 409, 412],
    parameters=preconditions.OF_SAVING,
)
def posterior(body: Body) -> Answer | Response:
    """A posterior, with the working"""

    def judged(asked: Asked) -> Answer:
        answer = _posterior(asked)
        if not body["discrete"]:
            if problem := grids.outgrown(answer["distribution"]):
                raise problem
            answer["notes"] = grids.notes_on_ends(answer["distribution"])
        return answer

    return distribution(body, judged, "prior", _tables(body))


@blueprint.endpoint(
    "POST",
    "/distributions/<name>/update",
    "updateDistribution",
    access=Access.WRITE,
    body=questions.UpdateRequest,
    example={"observations": _OBSERVATIONS},
    answer=answers.UpdateAnswer,
    errors=[404, 409, 412],
    parameters=[name_parameter(DISTRIBUTION), preconditions.IDEMPOTENCY_KEY, preconditions.IF_MATCH],
)
def update(name: str, body: Body) -> Response:
    """Make the posterior the next revision

    It is atomic: concurrent updates all count, on any number of replicas.
    """
    key, fingerprint = preconditions.idempotency()
    belief, guard = Reference(a_name(name)), preconditions.guard()

    def work_out(reading: Reading) -> Answer:
        guard(reading.head(belief, DISTRIBUTION))
        asked = Asked({**body, "prior": [belief]}, "prior", _tables(body), reading)
        answer = _posterior(asked)
        if not body["discrete"]:
            posterior = answer["distribution"]
            answer["notes"] = grids.notes_on_storing(posterior) + grids.notes_on_ends(posterior)
        return asked.answer(answer)

    entries = [belief, *_tables(body)]
    answer, head = Update(name, entries, work_out, body["exact"], guard, key, fingerprint).apply(catalog())
    return preconditions.tagged(json_response(answer), head)


@blueprint.endpoint(
    "POST",
    "/bayes/rule",
    "askBayesRule",
    body=questions.RuleQuestion,
    example={"prior": 0.01, "likelihood": 0.99, "likelihood_otherwise": 0.005},
    answer=answers.RuleAnswer,
)
def rule(body: Body) -> Answer:
    """Bayes' rule from three numbers"""
    return rules.rule(**body) | {"sources": {}}


@blueprint.endpoint(
    "POST",
    "/bayes/test",
    "askDiagnosticTest",
    body=questions.DiagnosticTestQuestion,
    example={"prevalence": "1%", "sensitivity": 0.99, "specificity": 0.995},
    answer=answers.DiagnosticTestAnswer,
)
def diagnostic_test(body: Body) -> Answer:
    """What a diagnostic test's result means"""
    return rules.diagnostic_test(**body) | {"sources": {}}
