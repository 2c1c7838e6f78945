"""Connections and transactions: all that differs between SQLite and Postgres."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from sqlalchemy import URL, Connection, CursorResult, Executable, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError, InternalError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from service.base.problems import Problem
from service.settings import SetupError
from service.store import sqlite

THREADS = 8  # Of a worker, each of which may hold a connection.
WRITE_LOCK = int.from_bytes(b"bayesd")
STALLED_WRITER_SECONDS = 120
LOCK_NOT_AVAILABLE = "55P03"


def parse_url(written: str) -> URL:
    try:
        url = make_url(written)
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() in ("postgres", "postgresql"):
        if re.search("://[^:/]*:[^@]*@.*@", written):  # Or the rest of the password would be shown, as a host.
            raise SetupError("The database URL has an @ too many. Write one in a password as %40, or set PGPASSWORD.")
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:") and not (url.host or url.query):
        return url
    raise SetupError("The database URL must look like sqlite:///bayesd.db or postgresql://user:password@host/name.")


class Database:
    """Statements commit on their own, except inside `writing` or `reading`."""

    def __init__(self, url: str, timeout_seconds: int = 5) -> None:
        self.url = parse_url(url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self.timeout = timeout_seconds
        self._turn = threading.Lock()  # Threads queue here, which is fairer and quicker than polling a file lock.
        self.engine = create_engine(
            self.url,
            isolation_level="AUTOCOMMIT",
            pool_size=THREADS + 1,  # And one for the readiness probe.
            max_overflow=0,
            pool_timeout=timeout_seconds,
            pool_use_lifo=True,
            hide_parameters=True,
            connect_args=self._driver_options(),
        )
        if not self.is_sqlite:
            event.listen(self.engine, "connect", self._set_up_postgres)

    def __str__(self) -> str:
        """Safe to show."""
        return str(self.url.set(drivername=self.url.get_backend_name(), query={}))

    def _driver_options(self) -> dict[str, Any]:
        if self.is_sqlite:
            return {"factory": sqlite.Connection, "timeout": self.timeout}
        # A server that has vanished is noticed in seconds, unless the URL says otherwise.
        options = {
            "application_name": "bayesd",
            "client_encoding": "utf8",
            "connect_timeout": self.timeout,
            "tcp_user_timeout": 3000 * self.timeout,
            "keepalives_idle": self.timeout,
            "keepalives_interval": self.timeout,
        }
        return {name: value for name, value in options.items() if name not in self.url.query}

    def _set_up_postgres(self, connection: Any, _: object) -> None:
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII"):
            raise SetupError(f"The database {self} has the encoding {encoding}. It must be UTF8.")
        if connection.execute("SELECT pg_backend_pid()").fetchone()[0] == connection.info.backend_pid:
            connection.execute(f"SET lock_timeout = '{self.timeout}s'")
        else:  # A pooler such as PgBouncer is in between, and may give each transaction another session.
            connection.prepare_threshold = None

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (IntegrityError, DataError, ProgrammingError):
            raise  # The statement is at fault, and trying again will not help.
        except (DBAPIError, PoolTimeout) as error:
            raise Unavailable() from error

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        """Closing rolls back what is open, after a failed COMMIT too: both drivers do that even in autocommit."""
        with self._connection() as connection:
            try:
                _first_statement(connection, text(opening))
                yield connection
                connection.exec_driver_sql("COMMIT")
            except InternalError:  # Such as a server that a failover has left read-only.
                connection.invalidate()
                raise

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that reads one state of the database."""
        return self._transaction("BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The one transaction that may write, among all workers and replicas. An error rolls it back."""
        if not self._turn.acquire(timeout=2 * self.timeout):
            raise Unavailable()
        opening = (
            "BEGIN IMMEDIATE"
            if self.is_sqlite
            else f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{self.timeout}s'; "
            f"SET LOCAL idle_in_transaction_session_timeout = '{STALLED_WRITER_SECONDS}s'; "
            f"SELECT pg_advisory_xact_lock({WRITE_LOCK})"
        )
        try:
            with self._transaction(opening) as connection:
                yield connection
        finally:
            self._turn.release()

    def rows(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        """One statement, which sees one state of the database without a transaction."""
        with self._connection() as connection:
            return _first_statement(connection, query, parameters).all()


def _first_statement(
    connection: Connection, statement: Executable, parameters: Mapping[str, Any] | None = None
) -> CursorResult[Any]:
    """A pooled connection may have died. Nothing is lost yet, so another takes its place, which spares a ping."""
    try:
        return connection.execute(statement, parameters)
    except DBAPIError as error:
        if not error.connection_invalidated:
            raise
        connection.rollback()
        return connection.execute(statement, parameters)


class Unavailable(Problem):
    def __init__(self) -> None:
        super().__init__("unavailable", "The database is unreachable, locked or full. Try again shortly.")

    @property
    def cause(self) -> Any:
        """The driver's own error, which is for the operator alone."""
        return getattr(self.__cause__, "orig", self.__cause__) or self.detail

    @property
    def is_locked(self) -> bool:
        return sqlite.is_busy(self.cause) or getattr(self.cause, "sqlstate", "") == LOCK_NOT_AVAILABLE
