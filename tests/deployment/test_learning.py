"""Cases from many clients at once, on real servers."""

import http.client
import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.deployment.traffic import assert_retry_later, at_once, repeating
from tests.support.server import Server, eventually
from tests.support.tables import COIN, empty

VALUES = {"Arm": ["A", "B"], "Bought": [True, False]}
SHOP = empty(["Arm"], "Bought", **VALUES)


def case(key):
    rng = random.Random(key)
    return {name: rng.choice(values) for name, values in VALUES.items()}


@pytest.mark.parametrize("through", ["conditionals/shop", "models/funnel"])
def test_cases_from_two_replicas_equal_one_upload_though_workers_are_killed(database_url, through):
    acknowledged = set()
    with Server(database_url, workers=2) as first, Server(database_url) as second:
        for name in ("shop", "upload"):
            first.store(name, SHOP)
        first.store("funnel", {"tables": [empty([], "Arm", Arm=VALUES["Arm"]), "shop"]})

        def send(key):
            while key not in acknowledged:
                with suppress(OSError, http.client.HTTPException):
                    server = random.choice([first, second])
                    reply = server.post(
                        f"/v1/{through}/learn", {"cases": [case(key)]}, headers={"Idempotency-Key": key}
                    )
                    if reply.status != 503:
                        assert reply.ok()["cases"] == 1
                        acknowledged.add(key)

        with repeating(send, 10):
            for enough in (100, 200):
                eventually(lambda: len(acknowledged) >= enough)  # noqa: B023
                os.kill(first.workers()[0], signal.SIGKILL)
            eventually(lambda: len(acknowledged) >= 300)
        first.post("/v1/conditionals/upload/learn", {"cases": list(map(case, acknowledged))}).ok()
        shop, upload = (second.get(f"/v1/conditionals/{name}?exact=true").json for name in ("shop", "upload"))
        assert (shop["counts"], shop["rows"]) == (upload["counts"], upload["rows"])
        assert shop["revision"] == second.get("/v1/models/funnel")["revision"] < len(acknowledged)


def test_calls_that_wait_for_a_locked_database_leave_room_for_readers(sqlite_url):
    with Server(sqlite_url, database_timeout_seconds=4) as server, ThreadPoolExecutor() as pool:
        server.store("shop", SHOP)
        server.store("coin", COIN)
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"), isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            writes = pool.submit(at_once, 8, lambda n: server.post("/v1/conditionals/shop/learn", {"cases": [case(n)]}))
            time.sleep(2)
            server.answer("joint", source="coin")
            assert not writes.done()
            for reply in writes.result():
                assert_retry_later(reply)
        assert server.get("/v1/conditionals/shop")["counts"] == []
