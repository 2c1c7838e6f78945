"""Writing: a transaction that holds the locks of some names, and the revisions that it adds."""

import time
from collections.abc import Callable, Iterable
from graphlib import TopologicalSorter
from typing import Any, NamedTuple, TypeVar

import orjson
from sqlalchemy import Connection, and_, bindparam, exists, insert, select, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import IntegrityError

from service.base.problems import Problem
from service.probability.networks.sources import Entry
from service.store.blobs import Blob
from service.store.catalog import Catalog
from service.store.database import Unavailable, is_collision
from service.store.revisions import Draft, Outline, Provenance, Revision
from service.store.schema import IS_CURRENT, blobs, holds, names, receipts, revisions
from service.store.snapshot import Snapshot

T = TypeVar("T")
TRIES = 20

_models = names.alias("models")
_IS_FOLLOWED = exists().where(
    holds.c.name == names.c.name,
    holds.c.revision == names.c.revision,
    holds.c.follows,
    _models.c.name == holds.c.model,
    _models.c.revision == holds.c.model_revision,
)
_REVISION = names.c.name, names.c.kind, names.c.revision, revisions.c.scaffold, revisions.c.state
_NAME = (
    select(*_REVISION, _IS_FOLLOWED)
    .outerjoin_from(names, revisions, IS_CURRENT)
    .where(names.c.name == bindparam("name"))
)
_FOLLOWERS = (
    select(*_REVISION, revisions.c.outline)
    .join_from(holds, names, and_(names.c.name == holds.c.model, names.c.revision == holds.c.model_revision))
    .join(revisions, IS_CURRENT)
    .where(holds.c.name == bindparam("name"), holds.c.revision == bindparam("revision"), holds.c.follows)
    .order_by(holds.c.model)
)
_HAS_LEFTOVERS = select(
    exists().where(revisions.c.name == bindparam("name")) | exists().where(receipts.c.name == bindparam("name"))
)
_RENUMBER = update(names).where(names.c.name == bindparam("key"))
_ADD_NAME, _ADD_REVISION, _ADD_HOLD = insert(names), insert(revisions), insert(holds)
_ADD_BLOB = {
    "sqlite": sqlite.insert(blobs).on_conflict_do_nothing(),
    "postgresql": postgresql.insert(blobs).on_conflict_do_nothing(),
}


class Unswept(Exception):
    """A deleted name still has old rows, which must go before it is used again."""


class _NeedsLocks(Exception):
    def __init__(self, more: set[str]) -> None:
        self.more = more


class Follower(NamedTuple):
    current: Revision
    outline: Outline


class _NameState(NamedTuple):
    last_number: int | None = None  # It is None if the name was never used.
    current: Revision | None = None
    is_followed: bool = False


def now() -> int:
    """In milliseconds since 1970."""
    return time.time_ns() // 1_000_000


def transact(catalog: Catalog, name: str, work: Callable[["Transaction"], T]) -> T:
    """Runs `work` under the lock of a name, and commits. It may be run again, so it must change nothing else.

    Which other names it needs shows only under the lock. Taking theirs then could deadlock, so it starts afresh.
    Blobs are shared between names, and have no locks: foreign keys stop a write that collides over one.
    """
    locked = [name]
    for _ in range(TRIES):
        try:
            with catalog.database.writing(locked) as connection:
                return work(Transaction(catalog, connection, set(locked)))
        except _NeedsLocks as need:
            locked += need.more
        except (IntegrityError, Unavailable) as error:
            if not is_collision(error):
                raise
    raise crowded_out()


def crowded_out() -> Problem:
    return Problem("busy", "Other writes kept changing what this one depends on, and it changed nothing. Try again.")


class Transaction:
    def __init__(self, catalog: Catalog, connection: Connection, locked: set[str]) -> None:
        self.catalog = catalog
        self.connection = connection
        self._locked = locked
        self._states: dict[str, _NameState] = {}

    def lock(self, wanted: Iterable[str]) -> None:
        """Goes on only if it holds the locks of these names too. On SQLite one lock stands for all."""
        if not self.catalog.database.is_sqlite and (more := set(wanted) - self._locked):
            raise _NeedsLocks(more)

    def snapshot(self, entries: Iterable[Entry]) -> Snapshot:
        return Snapshot(self.catalog, entries, self.connection)

    def current(self, name: str) -> Revision | None:
        """Of a name that it has locked, as it was before this transaction."""
        return self._state(name).current

    def _state(self, name: str) -> _NameState:
        if name not in self._states:
            self._states[name] = _NameState()
            if row := self.connection.execute(_NAME, {"name": name}).first():
                *fields, is_followed = row
                last = Revision(*fields)
                self._states[name] = _NameState(last.number, last if last.state else None, is_followed)
        return self._states[name]

    def followers(self, name: str) -> list[Follower]:
        """The models that name it without a number, directly or not, each after those that it names. It locks them."""
        _, changed, is_followed = self._state(name)
        if changed is None or not is_followed:
            return []
        sorter: TopologicalSorter[str] = TopologicalSorter()
        found: dict[str, Follower] = {}
        waiting = [changed]
        for followed in waiting:
            parameters = {"name": followed.name, "revision": followed.number}
            for *fields, outline in self.connection.execute(_FOLLOWERS, parameters).all():
                model = Revision(*fields)
                sorter.add(model.name, followed.name)
                if model.name not in found:
                    found[model.name] = Follower(model, orjson.loads(outline))
                    waiting.append(model)
        self.lock(found)
        return [found[model] for model in sorter.static_order() if model != name]

    def next_revision(self, name: str, draft: Draft) -> Revision:
        """A name that was deleted goes on from its last number."""
        last_number, current, _ = self._state(name)
        if last_number and not current and self.connection.scalar(_HAS_LEFTOVERS, {"name": name}):
            raise Unswept()
        return Revision(name, draft.kind, (last_number or 0) + 1, *draft.content)

    def append(self, revision: Revision, draft: Draft, provenance: Provenance) -> None:
        execute, name = self.connection.execute, revision.name
        for blob in (draft.scaffold, draft.state):
            if isinstance(blob, Blob) and not self._has(name, blob):
                execute(_ADD_BLOB[self.connection.dialect.name], blob._asdict())
        if revision.number == 1:
            execute(_ADD_NAME, {"name": name, "kind": revision.kind, "revision": revision.number})
        else:
            execute(_RENUMBER, {"key": name, "kind": revision.kind, "revision": revision.number})
        row: dict[str, Any] = {"name": name, "revision": revision.number, "created_at": now()}
        row["outline"] = orjson.dumps(draft.outline).decode()
        execute(_ADD_REVISION, row | draft.content._asdict() | provenance._asdict())
        if draft.held:
            execute(_ADD_HOLD, _holds(revision, draft))

    def _has(self, name: str, blob: Blob) -> bool:
        """Whether the name's current revision is known to have it, as it usually has the scaffold."""
        current = self._states.get(name, _NameState()).current
        return current is not None and blob.digest in current.content


def _holds(model: Revision, draft: Draft) -> list[dict[str, object]]:
    return [
        {
            "model": model.name,
            "model_revision": model.number,
            "name": held.name,
            "revision": held.number,
            "follows": draft.held.get(held.name) == held,
        }
        for held in dict.fromkeys(draft.held.values())
    ]
