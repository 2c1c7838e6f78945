"""What every request gets: an id, safe headers, a place in the metrics and a log line.

All of it is on the path of the smallest question, so it is plain WSGI.
"""

import os
import re
from collections.abc import Iterable
from functools import cache
from random import getrandbits
from time import perf_counter
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from service.api.http.log import REQUEST_ID, ROUTE, log_request

PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_RENDERED = "text/html", "image/svg"
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
_SECONDS = 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30
_is_usable_id = re.compile(r"[A-Za-z0-9_.:=+/-]{1,128}").fullmatch


class Metrics:
    """Under `bayesd serve` each worker counts in a file of its own, and any of them adds up all the files."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        labels = ["method", "route"]
        self.requests = Counter("bayesd_requests", "Requests answered.", [*labels, "status"], registry=self.registry)
        self.seconds = Histogram(
            "bayesd_request_duration_seconds", "Time to answer.", labels, registry=self.registry, buckets=_SECONDS
        )
        self._series = cache(self._new_series)

    def _new_series(self, method: str, route: str, status: str) -> tuple[Counter, Histogram]:
        route = re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", route)
        return self.requests.labels(method, route, status), self.seconds.labels(method, route)

    def count(self, environ: WSGIEnvironment, status: str, seconds: float) -> None:
        """No label is the caller's own text, so the number of series is bounded."""
        method = environ.get("REQUEST_METHOD")
        requests, durations = self._series(
            method if method in _METHODS else "other", environ.get(ROUTE, "other"), status
        )
        requests.inc()
        durations.observe(seconds)

    def text(self) -> bytes:
        return generate_latest(
            MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else self.registry
        )


class Monitor:
    def __init__(self, request_log: bool) -> None:
        self.request_log = request_log
        self.metrics = Metrics()

    def around(self, app: WSGIApplication) -> WSGIApplication:
        def monitored(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            started = perf_counter()
            sent = environ.get("HTTP_X_REQUEST_ID")
            environ[REQUEST_ID] = request_id = sent if sent and _is_usable_id(sent) else f"{getrandbits(64):016x}"

            def start(status: str, headers: list[tuple[str, str]], failure: Any = None) -> Any:
                named = dict(headers)
                if named.get("Content-Type", "").startswith(_RENDERED) and "Content-Security-Policy" not in named:
                    headers.append(("Content-Security-Policy", PAGE_POLICY))
                headers.append(("X-Content-Type-Options", "nosniff"))
                headers.append(("X-Request-Id", request_id))
                code, seconds = status[:3], perf_counter() - started
                self.metrics.count(environ, code, seconds)
                if self.request_log:
                    log_request(environ, code, seconds)
                return start_response(status, headers, failure)

            return app(environ, start)

        return monitored
