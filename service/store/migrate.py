"""Bringing a database to this program's schema."""

import random
import time
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from service.settings import SetupError
from service.store.database import Database, Unavailable

VERSION_TABLE = "bayesd_version"
WAIT_SECONDS = 60  # For another process that is migrating.
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the migrations inside the package; a checkout has them beside it.
FOLDER = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


@cache
def versions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory(str(FOLDER)).walk_revisions()]


def version_of(connection: Connection, what: str = "database") -> str | None:
    """Refuses a version that this program does not know."""
    version = _stored_version(connection)
    if version is not None and version not in versions():
        raise SetupError(
            f"The {what} has schema {version}, which is newer than this program's ({versions()[0]}). Upgrade bayesd."
        )
    return version


def _stored_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE}).get_current_revision()


def upgrade(connection: Connection, target: str = "head") -> bool:
    """Inside the caller's transaction. Returns whether there was anything to do."""
    before = version_of(connection)
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, target)
    return version_of(connection) != before


def migrate(database: Database) -> bool:
    """Any number of processes may call it at once: they take turns, and the first does the work."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            if is_current(database):
                return False
            with database.writing() as connection:
                return upgrade(connection)
        except Unavailable as error:
            if not error.is_locked or time.monotonic() > deadline:
                raise
            time.sleep(random.uniform(0, 0.1))  # Or those that have just collided would do so again.


def is_current(database: Database) -> bool:
    with database.reading() as connection:
        return _stored_version(connection) == versions()[0]
