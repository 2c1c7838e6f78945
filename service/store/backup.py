"""Backing up and restoring. A backup is a SQLite database, whatever it was taken from, with its schema's version."""

import errno
import fcntl
import os
import shutil
import sqlite3
import stat
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, MetaData, NullPool, Table, create_engine, func, insert, select
from sqlalchemy.exc import DBAPIError

from service.settings import SetupError
from service.store.database import Database
from service.store.migrate import VERSION_TABLE, upgrade, version_of, versions
from service.store.schema import blobs, metadata, names, revisions

BLOBS_AT_ONCE = 16  # Each may be megabytes.
ROWS_AT_ONCE = 2000
TURN_SECONDS = 0.05
_NOT_THE_FILES_FAULT = "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_READONLY"
_REVISION_COUNT = select(func.count()).select_from(revisions)


def backup(database: Database, path: Path) -> int:
    """The file appears whole or not at all. Returns the number of revisions in it."""
    if os.path.lexists(path):
        raise SetupError(f"{path} already exists, and a backup never replaces a file.")
    if database.is_sqlite and not Path(str(database.url.database)).exists():
        raise SetupError(f"There is no database at {database}.")
    try:
        with tempfile.TemporaryDirectory(prefix=".bayesd-", dir=path.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with _file(draft, "rw") as copy:
                count = _copy_out(database, copy)
            _sync(draft)
            path.touch(exist_ok=False)  # Claims the name, in case another backup has finished meanwhile.
            draft.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
    except DBAPIError as error:
        raise SetupError(f"Cannot copy {database} to {path}: {error.orig}.") from None
    return count


def restore(database: Database, path: Path) -> int:
    """In one transaction. Returns the number of revisions."""
    with _checked(path) as source, database.writing() as target:
        upgrade(target)
        if target.scalar(select(names.c.name).limit(1)) is not None:
            raise SetupError(f"The database {database} already holds data. Restore into an empty one.")
        _copy_rows(source, target, metadata.sorted_tables)
        return target.execute(_REVISION_COUNT).scalar_one()


def _sync(path: Path) -> None:
    """Waits until it is on the disk. On macOS, fsync alone leaves it in the drive's cache."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
        if hasattr(fcntl, "F_FULLFSYNC"):
            with suppress(OSError):  # Not every file system has it.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def _sync_folder(folder: Path) -> None:
    """A file's name is in its folder, and could otherwise be lost in a power cut."""
    try:
        _sync(folder)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL):
            raise
        os.sync()  # The folder may be written but not read, or its file system cannot sync one alone.


@contextmanager
def _file(path: Path, mode: str) -> Iterator[Connection]:
    """Files that are written here are drafts, so they need no journal."""
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    engine = create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(uri, uri=True, timeout=60),
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
    )
    with engine.connect() as connection:
        if mode == "rw":
            connection.exec_driver_sql("PRAGMA journal_mode = MEMORY")
            connection.exec_driver_sql("PRAGMA synchronous = OFF")
        yield connection


def _copy_out(database: Database, copy: Connection) -> int:
    """At the database's own schema, so that a newer program can take a backup before it migrates."""
    with database.reading() as source:
        version = version_of(source)
    if version is None:
        raise SetupError(f"bayesd has never used the database {database}, so there is nothing to back up.")
    upgrade(copy, version)
    layout = MetaData()
    layout.reflect(copy, only=lambda name, _: name != VERSION_TABLE)
    if database.is_sqlite:
        _copy_in_turns(Path(str(database.url.database)), copy, layout.sorted_tables)
    else:
        with database.reading() as source:
            copy.exec_driver_sql("BEGIN")
            _copy_rows(source, copy, layout.sorted_tables)
            copy.exec_driver_sql("COMMIT")
    return copy.execute(_REVISION_COUNT).scalar_one()


def _copy_rows(source: Connection, target: Connection, tables: Sequence[Table]) -> None:
    for table in tables:
        size = BLOBS_AT_ONCE if table.name == blobs.name else ROWS_AT_ONCE
        for rows in source.execute(select(table).execution_options(yield_per=size)).partitions():
            target.execute(insert(table), [dict(zip(table.columns.keys(), row, strict=True)) for row in rows])


def _copy_in_turns(live: Path, copy: Connection, tables: Sequence[Table]) -> None:
    """Without a write-ahead log, a reader holds up every writer. Blobs are the bulk and never change, so they go
    first, in short turns. One last turn then sees one state, and takes only the small rows and the newest blobs."""
    run = copy.exec_driver_sql
    run("ATTACH ? AS live", (f"{live.absolute().as_uri()}?mode=rw",))
    start, end = 0, run("SELECT coalesce(max(rowid), 0) FROM live.blobs").scalar_one()
    while start < end:
        run("BEGIN")
        deadline = time.monotonic() + TURN_SECONDS
        while start < end and time.monotonic() < deadline:
            some = f"SELECT * FROM live.blobs WHERE rowid > {start} AND rowid <= {start + BLOBS_AT_ONCE}"
            run(f"INSERT OR IGNORE INTO main.blobs {some}")
            start += BLOBS_AT_ONCE
        run("COMMIT")
    small = [table.name for table in tables if table.name != blobs.name]
    run("BEGIN")
    run("CREATE TEMP TABLE digests AS SELECT digest FROM live.blobs")
    newest = "SELECT digest FROM temp.digests WHERE digest NOT IN (SELECT digest FROM main.blobs)"
    run(f"INSERT INTO main.blobs SELECT * FROM live.blobs WHERE digest IN ({newest})")
    for name in small:
        run(f"CREATE TEMP TABLE {name} AS SELECT * FROM live.{name}")  # Much quicker than a table with indexes.
    run("COMMIT")
    run("DELETE FROM main.blobs WHERE digest NOT IN temp.digests")
    for name in small:
        run(f"INSERT INTO main.{name} SELECT * FROM temp.{name}")


def _check_readable(path: Path) -> None:
    """SQLite would say only that it is unable to open the file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SetupError(f"{path} is not a regular file.")
        path.open("rb").close()
    except FileNotFoundError:
        raise SetupError(f"There is no file {path}.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {path} as user {os.geteuid()}: {error.strerror}.") from None


@contextmanager
def _checked(path: Path) -> Iterator[Connection]:
    """A sound backup, at this program's schema. An older one is migrated in a copy."""
    _check_readable(path)
    with ExitStack() as stack:
        try:
            source = stack.enter_context(_file(path, "ro"))
            source.exec_driver_sql("BEGIN")
            version = version_of(source, "backup")
            is_sound = (
                version is not None
                # SQLite would read the missing end of a last page as zeros.
                and path.stat().st_size % source.exec_driver_sql("PRAGMA page_size").scalar_one() == 0
                and source.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok"
            )
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorname", "").startswith(_NOT_THE_FILES_FAULT):
                raise SetupError(f"Cannot read {path}: {error.orig}.") from None
            raise SetupError(f"{path} is not a whole bayesd backup: {error.orig}.") from None
        if not is_sound:
            raise SetupError(f"{path} is not a whole bayesd backup.")
        if version != versions()[0]:
            draft = shutil.copyfile(path, Path(stack.enter_context(tempfile.TemporaryDirectory()), "backup"))
            source = stack.enter_context(_file(draft, "rw"))
            upgrade(source)
        yield source
