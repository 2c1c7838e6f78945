"""Backing up and restoring."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing

import pytest
from sqlalchemy import select

from service.cli import main
from service.store import migrate
from service.store.database import Database
from service.store.schema import blobs, metadata, receipts, revisions
from tests.conftest import in_process
from tests.deployment.traffic import COIN, double_odds, doublings, repeating, start_belief
from tests.support.server import Server, bayesd, eventually

NOBODY = 65534


def run(command, file, url):
    main([command, str(file), "--database", url])


def refused(command, file, url, mention):
    with pytest.raises(SystemExit, match=mention):
        run(command, file, url)


def contents(url):
    database = Database(url)
    with database.reading() as connection:
        found = {table: set(map(tuple, connection.execute(select(table)))) for table in metadata.sorted_tables}
    database.engine.dispose()
    return found


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A database with something of everything, and its backup."""
    folder = tmp_path_factory.mktemp("original")
    url, file = f"sqlite:///{folder}/db", folder / "an odd name?#%.backup"
    with in_process(url) as api:
        start_belief(api)
        for number in range(40):
            double_odds(api, f"key {number}").ok()
        for description in ("née", "確率"):
            api.store("kept", COIN | {"description": description})
            api.store("deleted", COIN | {"description": description})
        api.store("pinned", {"tables": ["kept@1"]})
        api.delete("/v1/distributions/deleted").ok()
    run("backup", file, url)
    return url, file


def test_sqlite_to_postgres_and_back_carries_everything(original, postgres, sqlite_url, tmp_path):
    url, file = original
    middle = postgres.new_database()
    run("restore", file, middle)
    run("backup", tmp_path / "second", middle)
    run("restore", tmp_path / "second", sqlite_url)
    assert all(contents(url).values())
    assert contents(url) == contents(middle) == contents(sqlite_url)
    assert file.stat().st_mode & 0o077 == 0
    for restored in (middle, sqlite_url):
        with in_process(restored) as api:
            assert double_odds(api, "key 0")["revision"] == 2
            assert doublings(api) == 40
            assert api.get("/v1/distributions/kept@1")["description"] == "née"
            assert api.store("deleted", COIN)["revision"] == 3
            api.delete("/v1/distributions/kept").refused("in-use")


def test_a_backup_taken_while_serving_is_one_state_and_fails_no_write(database_url, tmp_path):
    acknowledged = []
    with Server(database_url, workers=2) as server:
        start_belief(server)

        def write(key):
            acknowledged.append(double_odds(server, key).ok())
            server.store(key, {"variables": ["X"], "rows": [[key, 1]]})
            server.delete(f"/v1/distributions/{key}").ok()

        with repeating(write, 2):
            eventually(lambda: len(acknowledged) >= 20)
            assert bayesd("backup", tmp_path / "backup", database_url=database_url).stdout.startswith("Backed up")
    url = f"sqlite:///{tmp_path}/restored"
    run("restore", tmp_path / "backup", url)
    rows = contents(url)
    with in_process(url) as api:
        assert 20 <= doublings(api) == len(rows[receipts])
    assert {row[0] for row in rows[blobs]} == {digest for row in rows[revisions] for digest in row[2:4]}


def test_restore_refuses_to_overwrite(original, api, database_url):
    api.store("mine", COIN)
    before = contents(database_url)
    refused("restore", original[1], database_url, "already holds data")
    assert contents(database_url) == before


def test_restore_fills_a_database_that_is_only_migrated(original, api, database_url):
    run("restore", original[1], database_url)
    assert doublings(api) == 40


@pytest.mark.parametrize("kept", [0, 50, 4096, 30_000, -4096, -1])
def test_a_backup_that_is_cut_off_restores_nothing(original, sqlite_url, tmp_path, kept):
    (tmp_path / "cut").write_bytes(original[1].read_bytes()[:kept])
    refused("restore", tmp_path / "cut", sqlite_url, "not a whole bayesd backup")
    assert os.listdir(tmp_path) == ["cut"]


def altered(file, tmp_path, statement):
    copy = shutil.copy(file, tmp_path / "altered")
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute(statement)
    return copy


def test_a_restore_that_fails_at_its_last_row_leaves_nothing(original, database_url, tmp_path):
    broken = altered(original[1], tmp_path, "UPDATE holds SET revision = 99 WHERE model = 'pinned'")
    refused("restore", broken, database_url, "(?i)foreign key")
    run("restore", original[1], database_url)
    assert contents(database_url) == contents(original[0])


def test_a_backup_from_a_newer_program_is_refused(original, sqlite_url, tmp_path):
    newer = altered(original[1], tmp_path, "UPDATE bayesd_version SET version_num = '9999'")
    refused("restore", newer, sqlite_url, "backup has schema 9999, which is newer")


def test_a_later_program_backs_up_and_restores_this_schema(original, sqlite_url, tmp_path, monkeypatch, request):
    later = shutil.copytree(migrate.FOLDER, tmp_path / "migrations")
    (later / "versions/later.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'later', {migrate.versions()[0]!r}\n"
        "def upgrade(): op.execute(\"UPDATE revisions SET cause = 'migrated'\")"
    )
    monkeypatch.setattr(migrate, "FOLDER", later)
    migrate.versions.cache_clear()
    request.addfinalizer(migrate.versions.cache_clear)
    run("backup", tmp_path / "backup", original[0])
    run("restore", tmp_path / "backup", sqlite_url)
    assert {row[5] for row in contents(sqlite_url)[revisions]} == {"migrated"}
    assert "migrated" not in {row[5] for row in contents(original[0])[revisions]}


def test_a_backup_replaces_no_file(original, tmp_path):
    (tmp_path / "taken").write_text("mine")
    refused("backup", tmp_path / "taken", original[0], "already exists")
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_backup_is_synced_before_it_is_named_and_its_folder_after(original, tmp_path, monkeypatch):
    file, synced, fsync = tmp_path / "backup", [], os.fsync

    def noting(descriptor):
        synced.append((os.fstat(descriptor).st_ino, file.exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noting)
    run("backup", file, original[0])
    assert synced == [(file.stat().st_ino, False), (tmp_path.stat().st_ino, True)]


@pytest.mark.parametrize("closed", ["backup", "."], ids=["file", "folder"])
def test_a_backup_that_may_not_be_read_is_not_called_damaged(original, sqlite_url, closed):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:  # Pytest's own folders are closed to other users.
        os.chmod(folder, 0o755)
        file = shutil.copy(original[1], f"{folder}/backup")
        os.chmod(f"{folder}/{closed}", 0)
        os.seteuid(user or NOBODY)  # Root may read anything.
        try:
            refused("restore", file, sqlite_url, "Cannot read .* Permission denied")
        finally:
            os.seteuid(user)


def test_a_mistyped_path_makes_nothing(original, postgres, sqlite_url, tmp_path):
    refused("backup", tmp_path / "backup", sqlite_url, "no database")
    refused("backup", tmp_path / "backup", postgres.new_database(), "nothing to back up")
    refused("backup", tmp_path / "missing/backup", original[0], "Cannot write")
    refused("restore", tmp_path / "missing", sqlite_url, "no file")
    assert os.listdir(tmp_path) == []
