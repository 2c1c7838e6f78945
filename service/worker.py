"""Gunicorn's threaded worker, with probes that never queue and refusals that are problem details."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.http.errors import InvalidResponseHeader, LimitRequestHeaders, LimitRequestLine, ParseException
from gunicorn.workers.gthread import ThreadWorker

from service.api.http.errors import PROBLEM_JSON, problem_document
from service.api.http.wire import json_response
from service.base.problems import Problem

LINE_BYTES = 8190  # The most that gunicorn allows.
HEADERS = 100
DRAIN_SECONDS = 5
_PROBES = b"GET /healthz", b"GET /readyz "


def _refusal(error: BaseException) -> tuple[int, Problem]:
    """In words of our own, since gunicorn's quote the faulty line, which may hold a key."""
    if isinstance(error, LimitRequestLine):
        return 414, Problem("too-large", f"The request line, with its URL, is over {LINE_BYTES:,} bytes.")
    if isinstance(error, LimitRequestHeaders):
        return 431, Problem("too-large", f"The limit is {HEADERS} headers, of {LINE_BYTES:,} bytes each.")
    if isinstance(error, ParseException) and not isinstance(error, InvalidResponseHeader):
        return 400, Problem("invalid-request", f"The request is not well-formed HTTP ({type(error).__name__}).")
    return 500, Problem("internal", "Something went wrong in the service. Its log has the cause.")


class Worker(ThreadWorker):
    def init_process(self) -> None:
        self.probe_threads = {probe: ThreadPoolExecutor(1) for probe in _PROBES}
        super().init_process()

    def enqueue_req(self, conn: Any) -> None:
        """A probe on a new connection has a thread of its own, so that a busy worker is not taken for a dead one."""
        if not conn.initialized:
            with suppress(OSError):
                opening = conn.sock.recv(len(_PROBES[0]), socket.MSG_PEEK | socket.MSG_DONTWAIT)
                if thread := self.probe_threads.get(opening):
                    finish = partial(self.method_queue.defer, self.finish_request, conn)
                    return thread.submit(self.handle, conn).add_done_callback(finish)
        return super().enqueue_req(conn)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        status, problem = _refusal(exc)
        if status == 500:
            self.log.error("The request failed.", exc_info=exc)
        response = json_response(problem_document(problem, status), status, PROBLEM_JSON)

        def send(status: str, headers: list[tuple[str, str]], _: Any) -> None:
            lines = [f"HTTP/1.1 {status}", "Connection: close", *map(": ".join, headers), "", ""]
            with suppress(OSError):
                client.sendall("\r\n".join(lines).encode() + response.data)

        self.wsgi.extensions["monitor"].around(response)({"REMOTE_ADDR": addr[0], "REQUEST_METHOD": ""}, send)


def drain(_: Worker, request: Any, __: Any, response: Any) -> None:
    """Most clients send a whole body before they read, and would see a reset in place of an early refusal."""
    if getattr(response, "status_code", 0) >= 400 and not request.body.failed:
        deadline = time.monotonic() + DRAIN_SECONDS
        with suppress(OSError, ParseException):
            while request.body.read(2**16) and time.monotonic() < deadline:
                pass
