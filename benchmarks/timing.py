"""Timing calls, and showing the figures."""

import gc
import http.client
import json
import statistics
import tempfile
import time
from contextlib import contextmanager

from tests.support.server import Server

JSON = {"Content-Type": "application/json"}
IDLE_SECONDS = 4  # While a slow peer has its turn, the server may close an idle connection.


class Connection:
    """Kept alive, as a service's callers would. A body is encoded before the clock starts."""

    def __init__(self, port, timeout=300):
        self.http = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout)
        self.answer = b""
        self.last_used = time.monotonic()

    def time(self, call, body=None, headers=JSON):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        if time.monotonic() - self.last_used > IDLE_SECONDS:
            self.http.close()
            self.http.connect()
        started = time.perf_counter()
        self.http.request(*call.split(" "), data, headers)
        response = self.http.getresponse()
        self.answer = response.read()
        seconds = time.perf_counter() - started
        self.last_used = time.monotonic()
        if response.status >= 300:
            raise RuntimeError(f"{call}: {response.status} {self.answer[:300]}")
        return seconds

    def ask(self, call, body=None):
        self.time(call, body)
        return json.loads(self.answer)


@contextmanager
def bayesd(database_url=None, **settings):
    """One worker with the default settings, request log included."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(database_url or f"sqlite:///{folder}/bayesd.db", **settings) as server,
    ):
        yield server


def timed(work, *arguments):
    """With the collector off, which would otherwise slow a baseline for this process's own objects."""
    gc.disable()
    try:
        started = time.perf_counter()
        work(*arguments)
        return time.perf_counter() - started
    finally:
        gc.enable()


def in_turns(*contenders, seconds=1.5, least=3, most=3000):
    """Each is called with the round's number and returns its seconds. Gives their medians."""
    rounds, deadline = [], time.monotonic() + seconds
    while len(rounds) < least or (time.monotonic() < deadline and len(rounds) < most):
        rounds.append([contender(len(rounds)) for contender in contenders])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"


def ms(seconds):
    return figure(seconds * 1000)


def markdown(*rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
