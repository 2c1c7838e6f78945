"""Learning: single events from many clients, a spam filter at two sizes, and EM on cases with gaps."""

import io
import os
import sqlite3
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median
from urllib.parse import quote

import numpy as np
import psycopg
from flask import request

from benchmarks import peers
from benchmarks.timing import Connection, bayesd, figure, markdown, ms
from benchmarks.writers import ROUNDS, WORKERS, WRITERS, request_bytes, write_until
from service.store.sqlite import wal_is_safe
from tests.support.postgres import Postgres

ROUND_SECONDS = 3
ARMS = {"Arm": ["A", "B"], "Bought": [True, False]}
MESSAGES, WORDS_A_MESSAGE = 2500, 15
GAPS, SMOOTHING = 0.2, 1
COMPARED_CASES, MOST_CASES = 2000, 100_000
CSV = {"Content-Type": "text/csv"}


def connected(url):
    """As durable as the service's own connections, and with the same journal."""
    if not url.startswith("sqlite"):
        return psycopg.connect(url, autocommit=True)
    connection = sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None, timeout=60)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute(f"PRAGMA journal_mode = {'WAL' if wal_is_safe() else 'TRUNCATE'}")
    return connection


def bare_counter(url):
    """Flask with one UPDATE for each event, straight on the driver."""
    app, thread = peers.create_app(), threading.local()
    statement = "UPDATE counts SET n = n + 1 WHERE arm = ? AND bought = ?"
    statement = statement if url.startswith("sqlite") else statement.replace("?", "%s")

    @app.post("/v1/conditionals/shop/learn")
    def learn():
        if not hasattr(thread, "connection"):
            thread.connection = connected(url)
        (case,) = request.json["cases"]
        thread.connection.execute(statement, (case["Arm"], int(case["Bought"])))
        return {}

    return app


def event(name, turn):
    case = {"Arm": "AB"[turn % 2], "Bought": turn % 10 == 0}
    return request_bytes("POST /v1/conditionals/shop/learn", {"cases": [case]})


def rate(port):
    started = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as pool:
        events = sum(pool.map(lambda _: write_until(port, "", event, started + ROUND_SECONDS), range(WRITERS)))
    return events / (time.perf_counter() - started)


def events(database, ours, theirs):
    with connected(theirs) as connection:
        connection.execute("CREATE TABLE counts (arm TEXT, bought INTEGER, n BIGINT, PRIMARY KEY (arm, bought))")
        connection.execute("INSERT INTO counts VALUES ('A', 0, 0), ('A', 1, 0), ('B', 0, 0), ('B', 1, 0)")
    bare = peers.serving(app=f"benchmarks.learning:bare_counter({theirs!r})", workers=WORKERS)
    with bayesd(ours, workers=WORKERS) as server, bare as port:
        server.store("shop", {"given": ["Arm"], "variables": ["Bought"], "values": ARMS, "counts": [], "smoothing": 1})
        rounds = [(rate(server.port), rate(port)) for _ in range(ROUNDS)]
    own, other = map(median, zip(*rounds, strict=True))
    return [database, figure(own), figure(other), f"{figure(own / other)}x"]


def event_rates():
    with tempfile.TemporaryDirectory() as folder, Postgres(durable=True) as postgres:
        return markdown(
            [f"single events from {WRITERS} clients", "a second", "bare Flask and UPDATE", "ratio"],
            events("SQLite", f"sqlite:///{folder}/ours.db", f"sqlite:///{folder}/theirs.db"),
            events("Postgres", postgres.new_database(), postgres.new_database()),
        )


class Filter:
    """Two services on one database, so that one can score just after the other has learned."""

    def __init__(self, running, words):
        self.words, self.rng = words, np.random.default_rng(words)
        self.file = Path(running.enter_context(tempfile.TemporaryDirectory()), "bayesd.db")
        self.own, self.other = (Connection(running.enter_context(bayesd(f"sqlite:///{self.file}")).port) for _ in "12")
        counts = [[kind, f"word{n}", 1 + words // (1 + n)] for kind in ("ham", "spam") for n in range(words)]
        table = {"given": ["Class"], "variables": ["Word"], "counts": counts, "smoothing": 1}
        self.own.time("PUT /v1/conditionals/words", table)
        self.own.time("PUT /v1/distributions/class", {"variables": ["Class"], "counts": [["ham", 87], ["spam", 13]]})
        self.size_at_first = os.path.getsize(self.file)

    def message(self):
        """Its words follow Zipf's law."""
        return [f"word{int(self.words**share) - 1}" for share in self.rng.random(WORDS_A_MESSAGE)]

    def learn(self, turn):
        new = [f"new{turn}"] if turn % (MESSAGES * 10 // self.words + 1) == 0 else []
        body = {"data": {"Class": "spam", "Word": self.message() + new}, "unknown": "add"}
        return self.own.time("POST /v1/conditionals/words/learn", body)

    def score(self, service):
        observation = {"table": "words", "data": {"Word": [*self.message(), "unseen"]}}
        body = {"prior": "class", "observations": [observation], "unknown": "skip", "bayes_table": False}
        return service.time("POST /v1/bayes", body)


def filters():
    with ExitStack() as running:
        empty = Connection(running.enter_context(peers.serving()))
        sizes = {words: Filter(running, words) for words in (100, 100_000)}
        times = {words: [] for words in sizes}
        for turn in range(MESSAGES):
            for words, each in sizes.items():
                learned, after, elsewhere = each.learn(turn), each.score(each.own), each.score(each.other)
                times[words].append((learned, each.score(each.own), after, elsewhere, empty.time("POST /empty", {})))
        rows = []
        for words, each in sizes.items():
            learning, *scoring, nothing = zip(*times[words], strict=True)
            disk = (os.path.getsize(each.file) - each.size_at_first) / MESSAGES
            ratios = [f"{figure(median(kind) / median(nothing))}x" for kind in scoring]
            rows.append([f"{words:,}", f"{ms(fmean(learning))} ms", f"{disk:,.0f} bytes", *ratios])
    scores = "scoring it, against an empty route", "just after a write", "after another worker's write"
    return markdown(["words", "learning a message, on average", "its disk", *scores], *rows)


def cases_with_gaps(service, name, count):
    drawn = service.ask("POST /v1/sample", {"source": name, "size": min(count, 50_000), "seed": count})
    rows = drawn["rows"]
    while len(rows) < count:
        rows += service.ask("POST /v1/sample", {"source": name, "size": 50_000, "seed": len(rows)})["rows"]
    cells = np.array(rows, object)
    cells[np.random.default_rng(count).random(cells.shape) < GAPS] = "?"
    file = io.StringIO()
    np.savetxt(file, cells, "%s", ",", header=",".join(drawn["variables"]), comments="")
    return file.getvalue().encode()


def agrum_em(folder, bif, cases):
    import pyagrum

    Path(folder, "true.bif").write_bytes(bif)
    Path(folder, "cases.csv").write_bytes(cases)
    pyagrum.setNumberOfThreads(1)
    true = pyagrum.loadBN(f"{folder}/true.bif")
    started = time.perf_counter()
    learner = pyagrum.BNLearner(f"{folder}/cases.csv", true, ["?"])
    learner.setNumberOfThreads(1)
    learner.useSmoothingPrior(SMOOTHING)
    learner.useEM(1e-4)
    learned = learner.learnParameters(true.dag())
    seconds = time.perf_counter() - started
    pyagrum.saveBN(learned, f"{folder}/learned.bif")
    return seconds, Path(folder, "learned.bif").read_bytes()


def log_likelihood(service, name, cases):
    service.time(f"POST /v1/batch?source={name}&variables={cases.split(b',')[0].decode()}", cases, CSV)
    return sum(float(line.split(b",")[-2]) for line in service.answer.splitlines()[1:])


def expectation_maximization(name, bif):
    with bayesd() as server, tempfile.TemporaryDirectory() as folder:
        service = Connection(server.port)
        service.time("PUT /v1/models/true?format=bif", bif)
        graph = service.ask("GET /v1/models/true")["graph"]
        edges = ",".join(f"{parent}->{child}" for child, parents in graph.items() for parent in parents)
        query = f"layout=observations&smoothing={SMOOTHING}&edges={quote(edges)}&variables={','.join(graph)}"
        cases = cases_with_gaps(service, "true", COMPARED_CASES)
        ours = median(service.time(f"PUT /v1/models/ours?{query}", cases, CSV) for _ in range(ROUNDS))
        theirs, learned = agrum_em(folder, bif, cases)
        service.time("PUT /v1/models/theirs?format=bif", learned)
        gain = log_likelihood(service, "ours", cases) - log_likelihood(service, "theirs", cases)
        most = service.time(f"PUT /v1/models/most?{query}", cases_with_gaps(service, "true", MOST_CASES), CSV)
        outcome = "not settled" if b"not settled" in service.answer else "settled"
    return [name, f"{ms(ours)} ms", f"{figure(theirs / ours)}x", f"{gain:+.1f}", f"{figure(most)} s, {outcome}"]


def gaps(chosen):
    small = {name: bif for name, bif in chosen.items() if 25 <= bif.count(b"variable ") <= 40 and len(bif) < 100_000}
    heading = [f"EM on {COMPARED_CASES:,} cases", "over HTTP", "against pyAgrum", "log likelihood, less pyAgrum's"]
    return markdown([*heading, f"{MOST_CASES:,} cases"], *(expectation_maximization(*each) for each in small.items()))


def run(chosen):
    return "\n\n".join([event_rates(), filters(), gaps(chosen)])
