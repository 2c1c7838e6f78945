"""What a released version stored opens, whole, in this one."""

import json
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.server import Server, bayesd
from tests.support.tables import COIN

RELEASED = sorted(Path(__file__).parents[1].joinpath("released").glob("*.sqlite"))


def holds(recorded, found):
    """An answer may have gained fields, and rounded numbers may differ in their last digit."""
    if isinstance(recorded, dict):
        return all(name in found and holds(value, found[name]) for name, value in recorded.items())
    if isinstance(recorded, list):
        return len(recorded) == len(found) and all(map(holds, recorded, found))
    if isinstance(recorded, Decimal) and len(recorded.as_tuple().digits) <= 17:
        return abs(recorded - found) <= abs(recorded) / 10**15
    return type(recorded) is type(found) and recorded == found


def test_there_is_a_release_to_open():
    assert RELEASED


@pytest.mark.parametrize("released", RELEASED, ids=lambda file: file.stem)
def test_a_released_database_opens_whole(released, database_url, tmp_path):
    copy = shutil.copy(released, tmp_path / "bayesd.db")
    if not database_url.startswith("sqlite"):
        assert bayesd("restore", copy, database_url=database_url).returncode == 0
    with Server(database_url) as server:
        for call, recorded in map(json.loads, released.with_suffix(".jsonl").read_text().splitlines()):
            found = server.call(*call).ok().text
            assert holds(*(json.loads(text, parse_float=Decimal) for text in (recorded, found))), (call, found)
        server.delete("/v1/distributions/coin").refused("in-use", "garden")
        assert server.store("gone", COIN)["revision"] == 2
        assert server.store("coin", COIN)["revision"] == server.get("/v1/models/estate")["revision"] == 3
