"""Whether the service is alive, whether it can serve, and how it is doing."""

from flask import Response, current_app, request

from service.api.http.access import Access
from service.api.http.context import SECONDS_STUCK, catalog
from service.api.http.routing import Blueprint
from service.api.schemas.answers import Health
from service.base.problems import Problem
from service.store.migrate import is_current

blueprint = Blueprint("operations", __name__, description="For those who run the service.")

UNREADY_SECONDS = 5
DEAD_SECONDS = 120  # Far longer than the largest question that the default limits allow.


def _refuse_if_stuck(seconds: float) -> None:
    """A probe skips the queue, so it has to ask whether the queue moves."""
    seconds_stuck = request.environ.get(SECONDS_STUCK)
    if seconds_stuck and seconds_stuck() > seconds:
        raise Problem("busy", f"This worker has had no room for another request for over {seconds} seconds.")


@blueprint.endpoint("GET", "/healthz", "getHealth", access=Access.PROBE, answer=Health, errors=[503])
def alive() -> dict[str, str]:
    """The process is alive"""
    _refuse_if_stuck(DEAD_SECONDS)
    return {"status": "ok"}


@blueprint.endpoint("GET", "/readyz", "getReadiness", access=Access.PROBE, answer=Health, errors=[503])
def ready() -> dict[str, str]:
    """The database is reachable and migrated"""
    _refuse_if_stuck(UNREADY_SECONDS)
    if not is_current(catalog().database):
        raise Problem(
            "unavailable", "The database's schema is not this program's. Run bayesd migrate, or upgrade bayesd."
        )
    return {"status": "ok"}


@blueprint.endpoint("GET", "/metrics", "getMetrics", exports={"text/plain": {"schema": {"type": "string"}}})
def metrics() -> Response:
    """Prometheus metrics, summed over this replica's workers"""
    text = current_app.extensions["monitor"].metrics.text()
    return Response(text, content_type="text/plain; version=0.0.4; charset=utf-8")
