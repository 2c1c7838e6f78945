"""Whether the service is alive, whether it can serve, and how it is doing."""

from flask import Response, current_app

from service.api.http.access import Access
from service.api.http.context import catalog
from service.api.http.routing import Blueprint
from service.api.schemas.answers import Health
from service.base.problems import Problem
from service.store.migrate import is_current

blueprint = Blueprint("operations", __name__, description="For those who run the service.")


@blueprint.endpoint("GET", "/healthz", "getHealth", access=Access.PROBE, answer=Health)
def alive() -> dict[str, str]:
    """The process is alive"""
    return {"status": "ok"}


@blueprint.endpoint("GET", "/readyz", "getReadiness", access=Access.PROBE, answer=Health, errors=[503])
def ready() -> dict[str, str]:
    """The database is reachable and migrated"""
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
