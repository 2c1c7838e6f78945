"""Scoring many cases in one call."""

from flask import Response, request

from service.api import files, wire
from service.api.asking import Asked, Body
from service.api.errors import problem_document
from service.api.examples import POSITIVE, SCREENING
from service.api.routing import Blueprint
from service.api.schemas import answers, questions
from service.api.schemas.files import CasesUpload
from service.formats.sheets import delimited
from service.formats.sheets.cases import Cases
from service.probability.engine.contraction import NOTHING
from service.probability.problems import Problem, invalid
from service.probability.questions.batch import batch
from service.probability.questions.situation import Answer

blueprint = Blueprint("batches", __name__, url_prefix="/v1", description="Many cases in one call.")
_question = questions.BatchQuestion()
SOURCES = "Bayesd-Sources"
_SOURCES_HEADER = {
    "description": "With a CSV answer: the stored names that were read, as `name@revision` with commas between.",
    "schema": {"type": "string"},
}


@blueprint.endpoint(
    "POST",
    "/batch",
    "askBatch",
    query=CasesUpload,
    body=questions.BatchQuestion,
    files=files.content(["csv"]),
    exports=files.content(["csv"]),
    example={"source": SCREENING, "variables": ["Disease"], "cases": [POSITIVE, {"Test": "negative"}, {}]},
    answer=answers.BatchAnswer,
    errors=[404],
)
@blueprint.doc(responses={200: {"headers": {SOURCES: _SOURCES_HEADER}}})
def score(query: Body) -> Answer | Response:
    """Marginals for each of many cases

    A case that is mistaken or impossible gets an `error`, and the others are answered.
    A CSV file of cases is answered with the same file, and the posteriors as more columns.
    """
    if files.body_format(query, ["csv"]) == "csv":
        return _score_file(query)
    for option in query.keys() - {"format"}:
        raise invalid(f"{option}= goes with a CSV file of cases. A JSON body holds the whole question.", option)
    return _score_document(_question.load(wire.document(request)))


def _score_file(query: Body) -> Response:
    if "source" not in query:
        raise invalid("A file of cases needs source=, which names what to ask.", "source")
    asked = Asked(
        {"source": query["source"], "exact": query.get("exact", False), "discrete": query.get("discrete", False)}
    )
    situation = asked.situation()
    network, names = situation.network, query.get("variables")
    cases = Cases(files.grid("csv", query), files.sheet_options(query), network.variables)
    variables = network.select(names)
    if names:
        cases.refuse_if_known(names)
    rows = cases.scored(variables, batch(situation, names, cases.events))
    response = files.file_response(delimited.write(rows), "scored", "csv")
    sources = asked.reading.sources().items()  # A second revision of a name is keyed by name@revision already.
    response.headers[SOURCES] = ",".join(f"{key.partition('@')[0]}@{revision}" for key, revision in sources)
    return response


def _score_document(body: Body) -> Answer:
    asked = Asked(body)
    situation = asked.situation()
    shared = {} if situation.evidence is NOTHING else situation.about_evidence(situation.total())
    results = batch(situation, body.get("variables"), body["cases"])
    documents = [{"error": problem_document(result)} if isinstance(result, Problem) else result for result in results]
    return asked.answer({"results": documents, **shared})
