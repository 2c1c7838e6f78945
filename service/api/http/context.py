"""What one process shares among its requests."""

from dataclasses import dataclass, field

from flask import current_app

from service.api.http.access import Gate
from service.base.limits import Memory
from service.settings import Settings
from service.store.catalog import Catalog

# Keys of a request's environ, under which the server offers functions that look at the connection and the worker.
HAS_LEFT, SECONDS_STUCK = "bayesd.has_left", "bayesd.seconds_stuck"


@dataclass(frozen=True)
class Service:
    settings: Settings
    catalog: Catalog
    gate: Gate
    memory: Memory = field(default_factory=Memory)


def service() -> Service:
    return current_app.extensions["bayesd"]


def catalog() -> Catalog:
    return service().catalog
