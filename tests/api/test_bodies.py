"""Bodies that are compressed, or are only a part."""

import gzip
import json

import pytest

from service.base.limits import Limits
from tests.formats.sheets.test_workbooks import workbook

TABLE = "/v1/distributions/packed"
ROWS = [["a", 0.25], ["b", 0.75]]
CSV = b"X,p\na,0.25\nb,0.75\n"
PACKED = gzip.compress(CSV)
GZIP = {"Content-Encoding": "gzip"}
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize("headers", [{}, GZIP])
@pytest.mark.parametrize(
    ("path", "data"),
    [
        (f"{TABLE}?format=csv", CSV),
        (f"{TABLE}?format=xlsx", workbook([["X", "p"], *ROWS])),
        (f"{TABLE}?format=json", json.dumps({"variables": ["X"], "rows": ROWS}).encode()),
        (
            "/v1/models/packed-model?format=bif",
            b"network n {} variable X { type discrete [2] { a, b }; } probability (X) { table 0.25, 0.75; }",
        ),
    ],
    ids=["csv", "xlsx", "json", "bif"],
)
def test_gzip_is_unpacked_in_every_format(shared_api, path, data, headers):
    name = shared_api.put(path, data=gzip.compress(data), headers=headers).ok()["name"]
    question = gzip.compress(json.dumps({"source": name, "event": {"X": "a"}}).encode())
    assert shared_api.post("/v1/probability", data=question, headers=JSON | headers)["probability"] == 0.25


@pytest.mark.parametrize("data", [gzip.compress(CSV[:9]) + gzip.compress(CSV[9:]), gzip.compress(PACKED)])
def test_joined_members_and_a_gzip_file_that_is_encoded_again(shared_api, data):
    shared_api.put(f"{TABLE}?format=csv", data=data, headers=GZIP).ok()
    assert shared_api.get(TABLE)["rows"] == ROWS


@pytest.mark.parametrize(
    ("data", "mention"),
    [
        (PACKED[:-4], "cut off"),
        (PACKED[:15], "cut off"),
        (PACKED[:-8] + bytes(8), "damaged"),
        (PACKED[:10] + b"\xff" * 20, "damaged"),
        (PACKED + b"more", "damaged"),
        (CSV, "it is not"),
    ],
)
def test_broken_gzip_is_refused(shared_api, data, mention):
    shared_api.put(f"{TABLE}?format=csv", data=data, headers=GZIP).refused("bad-file", "gzip", mention)
    shared_api.put(TABLE, data=data, headers=GZIP | JSON).refused("malformed-json", "gzip", mention)


def test_the_limit_holds_for_the_unpacked_size(shared_api):
    data = gzip.compress(b" " * (Limits().max_body_bytes + 1), 1)
    shared_api.put(TABLE, data=data, headers=JSON).refused("too-large", "unpacked", status=413)


def test_another_compression_is_unsupported(shared_api):
    reply = shared_api.put(f"{TABLE}?format=csv", data=CSV, headers={"Content-Encoding": "br"})
    reply.refused("unsupported-media-type", "'br'", "gzip")


def test_a_part_of_a_body_is_refused(shared_api):
    part = {"Content-Range": "bytes 0-7/100"}
    shared_api.put(f"{TABLE}?format=csv", data=CSV).ok()
    reply = shared_api.put(f"{TABLE}?format=csv", data="X,p\na,1\n", headers=part)
    reply.refused("invalid-request", "Content-Range", status=400)
    assert shared_api.get(TABLE)["rows"] == ROWS
    reply = shared_api.post("/v1/marginals", {"source": "packed"}, headers=part)
    reply.refused("invalid-request", "Content-Range", status=400)
