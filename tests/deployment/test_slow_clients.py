"""Clients that stall, trickle, linger or leave, and the bystanders who must not wait for them."""

import json
import select
import socket
import time
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import psycopg
import pytest

from service.api.endpoints.pages import SWAGGER_UI
from service.api.endpoints.probes import DEAD_SECONDS
from service.api.http.context import SECONDS_STUCK
from service.app import create_app
from service.clients import LINGER_SECONDS, STRIDE_BYTES
from service.settings import Settings
from service.store.database import THREADS
from tests.api.test_limits import lattice
from tests.deployment.traffic import COIN, assert_retry_later
from tests.support.client import Reply
from tests.support.server import Server, eventually

CROWD = 2 * THREADS
PATIENCE_SECONDS = 30  # Of a test, for what should take a moment.
SCRIPT = "/swagger-ui/swagger-ui-bundle.js"
LARGE = {"variables": ["X"], "rows": [[f"{number:0100}", 1] for number in range(10_000)], "normalize": True}
SMALL_QUESTION = json.dumps({"source": COIN}).encode()


def request(method, path, body=b"", headers=""):
    head = f"{method} {path} HTTP/1.1\r\nHost: localhost\r\n{headers}"
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


UPLOAD = request("POST", "/v1/joint", SMALL_QUESTION.ljust(10_000))
# What each kind of client sends at once. It then goes on, if at all, with spaces.
STALLS = {
    "headers": b"POST /v1/joint HTTP/1.1\r\nHost: localhost\r\nCookie: ",
    "probe": b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nCookie: ",
    "body": UPLOAD[:1000],
    "chunks": UPLOAD.partition(b"Content-Length")[0] + b"Transfer-Encoding: chunked\r\n\r\nffff\r\n",
    "refused body": UPLOAD[:1000].replace(b"joint", b"nowhere"),
    "file": request("GET", SCRIPT),
    "answer": request("GET", "/v1/distributions/large"),
}


def connect(port, data=b""):
    """With the small packets and buffer of a real link. On loopback the kernel would swallow megabytes unread."""
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
    client.settimeout(PATIENCE_SECONDS)
    client.connect(("127.0.0.1", port))
    client.sendall(data)
    return client


def reply_to(client):
    response = HTTPResponse(client)
    response.begin()
    return Reply(response.status, response.headers, response.read())


def ask_small_question(server):
    with connect(server.port, request("POST", "/v1/joint", SMALL_QUESTION)) as client:
        reply_to(client).ok()


def is_dropped(client):
    """Whether the server has closed its side, seen without reading."""
    poll = select.poll()
    poll.register(client, select.POLLRDHUP)
    return bool(poll.poll(0))


@pytest.fixture
def crowd(linux):
    """Opens connections that each send the same, and closes them after the test."""
    with ExitStack() as stack:
        yield lambda server, data: [stack.enter_context(connect(server.port, data)) for _ in range(CROWD)]


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    """It drops nobody, so a bystander who is answered has not waited for that."""
    url = f"sqlite:///{tmp_path_factory.mktemp('patient')}/db"
    with Server(url, client_timeout_seconds=3600, max_operations=10**13, max_memory_bytes=2**36) as server:
        server.store("large", LARGE)
        yield server


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(f"sqlite:///{tmp_path_factory.mktemp('strict')}/db", client_timeout_seconds=1) as server:
        server.store("large", LARGE)
        yield server


def test_an_early_connection_is_answered_without_waiting_for_acknowledgements(sqlite_url, linux):
    """Nagle's algorithm would hold each body back for 40 ms, so even the quickest answer would be slow."""

    def early():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", server.port), PATIENCE_SECONDS)

    def seconds_to_answer():
        started = time.monotonic()
        client.sendall(request("GET", "/healthz"))
        reply_to(client).ok()
        return time.monotonic() - started

    server = Server(sqlite_url)
    with eventually(early) as client:
        client.sendall(request("GET", "/healthz"))
        with server:
            reply_to(client).ok()
            times = [seconds_to_answer() for _ in range(40)]
    assert min(times[20:]) < 0.03  # A new connection's first packets are acknowledged at once.


def test_clients_that_linger_after_their_last_answer_hold_up_nobody(patient, crowd):
    started = time.monotonic()
    for client in crowd(patient, request("GET", "/healthz", headers="Connection: close\r\n")):
        reply_to(client).ok()
        assert client.recv(1) == b""
    ask_small_question(patient)
    assert time.monotonic() - started < CROWD * LINGER_SECONDS / 4


@pytest.mark.parametrize("stall", STALLS)
def test_a_bystander_is_answered_beside_stalled_clients(patient, crowd, stall):
    stalled = crowd(patient, STALLS[stall])
    ask_small_question(patient)
    with connect(patient.port, request("GET", "/healthz")) as probe:
        reply_to(probe).ok()
    assert not any(map(is_dropped, stalled))


def test_clients_that_stall_or_trickle_are_dropped(strict, linux):
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(strict.port, data)) for data in STALLS.values()]
        trickling = [stack.enter_context(connect(strict.port, data)) for data in STALLS.values()]

        def trickle():
            for client in trickling:
                with suppress(OSError):
                    client.send(b" ")
            return all(map(is_dropped, stalled + trickling))

        eventually(trickle, PATIENCE_SECONDS)
    assert "Traceback" not in strict.log()


def test_a_slow_upload_that_keeps_moving_may_outlast_the_timeout(strict):
    data = request("POST", "/v1/joint", SMALL_QUESTION.ljust(20 * STRIDE_BYTES))
    with connect(strict.port) as client:
        for start in range(0, len(data), STRIDE_BYTES):
            time.sleep(0.1)
            client.sendall(data[start : start + STRIDE_BYTES])
        reply_to(client).ok()


def test_a_slow_download_that_keeps_moving_may_outlast_the_timeout(strict):
    received = b""
    with connect(strict.port, request("GET", SCRIPT)) as client:
        response = HTTPResponse(client)
        response.begin()
        while piece := response.read(STRIDE_BYTES):
            received += piece
            time.sleep(0.1)
    assert received == (SWAGGER_UI / "swagger-ui-bundle.js").read_bytes()


def test_what_is_held_for_slow_clients_is_bounded(sqlite_url, crowd):
    body_bytes = 4 * STRIDE_BYTES
    upload = request("POST", "/v1/joint", SMALL_QUESTION.ljust(body_bytes))
    with Server(sqlite_url, client_timeout_seconds=3600, max_body_bytes=body_bytes, max_memory_bytes=10**7) as server:
        readers = crowd(server, STALLS["file"])
        eventually(lambda: sum(map(is_dropped, readers)) == CROWD - THREADS)
        writers = crowd(server, upload[:-1])
        refused = eventually(lambda: select.select(writers, [], [], 0)[0])
        assert_retry_later(reply_to(refused[0]), "busy")
        ask_small_question(server)
        for client in readers + writers:
            client.close()
        eventually(lambda: server.post("/v1/joint", COIN | {"x": " " * 2 * STRIDE_BYTES}).status == 422)


def test_a_worker_that_cannot_serve_is_alive_but_not_ready(postgres, crowd):
    url = postgres.new_database()
    with Server(url, database_timeout_seconds=120) as server, psycopg.connect(url) as other:
        server.store("coin", COIN)
        other.execute("LOCK TABLE names")
        waiting = crowd(server, request("GET", "/v1/distributions/coin"))
        server.get("/readyz").ok()
        eventually(lambda: server.get("/readyz").status != 200, PATIENCE_SECONDS)
        assert_retry_later(server.get("/readyz"), "busy")
        server.get("/healthz").ok()
        other.rollback()
        for client in waiting:
            reply_to(client).ok()
        server.get("/readyz").ok()


def test_a_worker_that_stays_stuck_is_not_alive(sqlite_url):
    client = create_app(Settings(database_url=sqlite_url, request_log=False)).test_client()
    assert client.get("/healthz", environ_base={SECONDS_STUCK: lambda: DEAD_SECONDS - 1}).status_code == 200
    assert client.get("/healthz", environ_base={SECONDS_STUCK: lambda: DEAD_SECONDS + 1}).status_code == 503


def exact_question(side, name):
    """It is one plan. With a side of 13 it takes under a second, and with 20 several minutes."""
    body = json.dumps(lattice(side) | {"exact": True}).encode()
    return request("POST", "/v1/probability", body, f"X-Request-Id: {name}\r\n")


def logged_status(server, name):
    lines = map(json.loads, server.log().splitlines())
    return next((line["status"] for line in lines if line.get("id") == name), None)


@pytest.mark.parametrize("seconds", [0, 1.5], ids=["at once", "in the middle of the plan"])
def test_work_stops_when_its_client_leaves(patient, seconds):
    name = f"left-after-{seconds}"
    with connect(patient.port, exact_question(20, name)):
        time.sleep(seconds)
    assert eventually(lambda: logged_status(patient, name), PATIENCE_SECONDS) == 499
    assert "Traceback" not in patient.log()


@pytest.mark.parametrize("version", [b"HTTP/1.1", b"HTTP/1.0"])
def test_a_client_that_has_only_finished_sending_gets_its_answer(sqlite_url, version):
    question = exact_question(14, "half-closed").replace(b"HTTP/1.1", version)
    with Server(sqlite_url, auth="off") as server, connect(server.port, question) as client:
        client.shutdown(socket.SHUT_WR)
        assert reply_to(client).ok()["probability"] == "1/2"
