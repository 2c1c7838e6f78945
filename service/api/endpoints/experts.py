"""Why an answer is what it is, and what to do about it."""

from service.api.endpoints.examples import POSITIVE, SCREENING
from service.api.http.context import catalog
from service.api.http.routing import Blueprint
from service.api.schemas import experts as schemas
from service.operations import experts
from service.probability.questions.answers import Answer

blueprint = Blueprint("experts", __name__, url_prefix="/v1", description="Explanations and decisions.")


@blueprint.endpoint(
    "POST",
    "/explain",
    "askExplain",
    body=schemas.ExplainQuestion,
    answer=schemas.Explanation,
    example={"source": SCREENING, "event": {"Disease": "yes"}, "given": POSITIVE},
    errors=[404],
)
def explain(body: experts.ExplainQuestion) -> Answer:
    """How much each finding moved an event's probability"""
    return experts.explain(catalog(), body)
