"""Writes on Postgres: to unrelated names at once, and what long jobs cost a small question beside them."""

import json
import socket
import statistics
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count

import psycopg

from benchmarks.timing import Connection, figure, markdown, ms
from tests.support.history import lengthen
from tests.support.postgres import Postgres
from tests.support.server import Server
from tests.support.tables import COIN, steps, uniform

WRITERS = 16
WORKERS = 2
ROUNDS, ROUND_SECONDS = 3, 4
LONG_HISTORY = 100_000
LONG_QUESTIONS = 10
SLOW_FLUSH_MS = 2
PRUNE, ALL = f"a prune of {LONG_HISTORY:,} revisions", "all three"
RATE = uniform("p", steps(0, 1, 0.01))


def request_bytes(call, body):
    data = json.dumps(body).encode()
    head = (
        f"{call} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(data)}\r\n\r\n"
    )
    return head.encode() + data


def update(name, turn):
    return request_bytes(f"POST /v1/distributions/{name}/update", {"observations": [{"likelihood": "1 + p"}]})


def put(name, turn):
    rows = [[name, time.time_ns()], ["other", 1]]
    return request_bytes(f"PUT /v1/distributions/{name}", {"variables": ["X"], "rows": rows, "normalize": True})


def write_until(port, name, request, deadline):
    """It speaks HTTP on a bare socket, since the callers share the cores with the service."""
    with socket.create_connection(("127.0.0.1", port)) as client, client.makefile("rb") as replies:
        for turn in count():
            if time.perf_counter() > deadline:
                return turn
            client.sendall(request(name, turn))
            status = replies.readline()
            assert b" 20" in status, status
            while (line := replies.readline().lower()) != b"\r\n":
                if line.startswith(b"content-length:"):
                    length = int(line.partition(b":")[2])
            replies.read(length)


def rate(server, request):
    names = [f"{request.__name__}{number}" for number in range(WRITERS)]
    for name in names:
        server.store(name, RATE)
    started = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as pool:
        writes = sum(pool.map(lambda name: write_until(server.port, name, request, started + ROUND_SECONDS), names))
    return writes / (time.perf_counter() - started)


def slowed(url, flush_ms):
    """Postgres then pauses before each flush of its log, as it would on a disk across a network."""
    with psycopg.connect(url, autocommit=True) as connection:
        for setting in (f"commit_delay = {1000 * flush_ms}", "commit_siblings = 0"):
            connection.execute(f"ALTER DATABASE {connection.info.dbname} SET {setting}")
    return url


def side_by_side(postgres, against, flush_ms):
    with ExitStack() as running:
        servers = [
            running.enter_context(Server(slowed(postgres.new_database(), flush_ms), cwd=folder, workers=WORKERS))
            for folder in ([None, against] if against else [None])
        ]
        for request in (put, update):
            rounds = [[rate(server, request) for server in servers] for _ in range(ROUNDS)]
            ours, *theirs = map(statistics.median, zip(*rounds, strict=True))
            what = request.__name__ + (f", with {flush_ms} ms more for a flush" if flush_ms else "")
            yield [what, figure(ours), *(f"{figure(ours / rate)}x its {figure(rate)}" for rate in theirs)]


def long_jobs(server):
    data = [round(5 + number / 1000, 3) for number in range(2500)]
    grid = {"variables": ["m", "s"], "values": {"m": steps(4, 8, 0.02), "s": steps(0.5, 1.5, 0.005)}, "weight": "1"}
    observations = [{"likelihood": "normal_pdf(y, m, s)", "data": {"y": data}}]
    question = {"prior": grid, "observations": observations, "variables": ["m"], "discrete": True}
    server.store("backfilled", grid)

    def prune():
        server.delete("/v1/distributions/old/revisions?keep=1").ok()

    def backfill():
        while server.post("/v1/distributions/backfilled/update", {"observations": observations}).status == 503:
            time.sleep(0.2)

    def burst():
        with ThreadPoolExecutor(LONG_QUESTIONS) as pool:
            replies = list(pool.map(lambda _: server.post("/v1/bayes", question), range(LONG_QUESTIONS)))
        assert {reply.status for reply in replies} <= {200, 503}

    return {
        PRUNE: [prune],
        "a backfill of 2,500 observations": [backfill],
        "ten long questions": [burst],
        ALL: [prune, backfill, burst],
    }


def bystander(postgres):
    url = postgres.new_database()
    with Server(url, workers=WORKERS) as server:
        server.store("coin", COIN)
        server.store("old", RATE)
        for what, jobs in long_jobs(server).items():
            if what in (PRUNE, ALL):
                lengthen(url, "old", LONG_HISTORY)
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute("ANALYZE")
            threads = [threading.Thread(target=job) for job in jobs]
            started, times = time.perf_counter(), []
            for thread in threads:
                thread.start()
            while any(thread.is_alive() for thread in threads) or len(times) < 2:
                # Each has a connection of its own, so that they reach both workers.
                times.append(Connection(server.port).time("POST /v1/probability", {"source": "coin", "event": {}}))
                time.sleep(0.005)
            percentile = statistics.quantiles(times, n=100, method="inclusive")[-1]
            yield [what, f"{figure(time.perf_counter() - started)} s", f"{ms(percentile)} ms", f"{ms(max(times))} ms"]


def run(against=None):
    with Postgres(durable=True) as postgres:
        compared = ["against the other checkout"] if against else []
        rates = [row for flush_ms in (0, SLOW_FLUSH_MS) for row in side_by_side(postgres, against, flush_ms)]
        writes = markdown([f"{WRITERS} writers", "a second", *compared], *rates)
        waits = markdown(
            ["beside", "which takes", "a small question's 99th percentile", "its longest"], *bystander(postgres)
        )
    return f"{writes}\n\n{waits}"


if __name__ == "__main__":
    print(run(*sys.argv[1:]))
