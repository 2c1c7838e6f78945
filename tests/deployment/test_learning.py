"""Cases from many clients at once, on real servers."""

import http.client
import os
import random
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.deployment.traffic import assert_retry_later, repeating
from tests.support.server import Server, eventually
from tests.support.tables import empty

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


def test_only_a_few_calls_wait_long_for_a_locked_database(sqlite_url):
    with Server(sqlite_url, database_timeout_seconds=60) as server, ThreadPoolExecutor(8) as pool:
        server.store("shop", SHOP)
        with closing(sqlite3.connect(sqlite_url.removeprefix("sqlite:///"), isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            calls = [pool.submit(server.post, "/v1/conditionals/shop/learn", {"cases": [case(n)]}) for n in range(8)]
            eventually(lambda: sum(call.done() for call in calls) >= 4, seconds=30)
            assert server.get("/v1/conditionals/shop").ok()["counts"] == []
        refused = [call.result() for call in calls if call.result().status != 200]
        for reply in refused:
            assert_retry_later(reply)
        assert sum(row[-1] for row in server.get("/v1/conditionals/shop")["counts"]) == len(calls) - len(refused)
