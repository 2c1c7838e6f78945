"""Writing: new revisions, and dropping old ones with the content that nothing else needs."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter

import orjson
from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, exists, insert, select, update
from sqlalchemy import Table as Relation

from service.probability.networks.sources import Entry, Reference
from service.store.blobs import Blob
from service.store.catalog import Catalog
from service.store.revisions import Draft, Revision
from service.store.schema import blobs, holds, names, receipts, revisions
from service.store.snapshot import Snapshot

RECEIPT_MILLISECONDS = 25 * 3600 * 1000  # A day, and an hour for replicas whose clocks differ.
EXPIRED_AT_ONCE = 64  # Receipts are dropped once this many have expired, so that few writes pay for it.
BLOBS_AT_ONCE = 1000

_LAST_NUMBER = select(names.c.revision).where(names.c.name == bindparam("name"))
_RENUMBER = update(names).where(names.c.name == bindparam("key"))
_HAS_BLOB = select(blobs.c.digest).where(blobs.c.digest == bindparam("digest"))
_FOLLOWERS = (
    select(holds.c.model)
    .join_from(names, holds, and_(names.c.name == holds.c.model, names.c.revision == holds.c.model_revision))
    .where(holds.c.name == bindparam("name"), holds.c.revision == bindparam("revision"), holds.c.follows)
    .order_by(holds.c.model)
)
_LAST_TO_EXPIRE = (
    select(receipts.c.created_at)
    .where(receipts.c.created_at < bindparam("time"))
    .order_by(receipts.c.created_at)
    .offset(EXPIRED_AT_ONCE - 1)
    .limit(1)
)


def now() -> int:
    """In milliseconds since 1970."""
    return time.time_ns() // 1_000_000


@contextmanager
def transaction(catalog: Catalog) -> Iterator["Transaction"]:
    """It commits at the end of the block, and an error rolls it back."""
    with catalog.database.writing() as connection:
        yield Transaction(catalog, connection)


class Transaction:
    def __init__(self, catalog: Catalog, connection: Connection) -> None:
        self.catalog = catalog
        self.connection = connection

    def snapshot(self, entries: Iterable[Entry]) -> Snapshot:
        return Snapshot(self.catalog, entries, self.connection)

    def snapshot_of(self, name: str) -> Snapshot:
        return self.snapshot([Reference(name)])

    def current(self, name: str) -> Revision | None:
        return self.snapshot_of(name).revisions.get(name)

    def followers(self, changed: Revision) -> list[str]:
        """The models that name it without a number, directly or not, each after those that it names."""
        sorter: TopologicalSorter[str] = TopologicalSorter()
        waiting, seen = [changed], {changed.name}
        for revision in waiting:
            for model in self.connection.scalars(
                _FOLLOWERS, {"name": revision.name, "revision": revision.number}
            ).all():
                sorter.add(model, revision.name)
                if model not in seen:
                    seen.add(model)
                    waiting.append(self.snapshot_of(model).revisions[model])
        return [name for name in sorter.static_order() if name != changed.name]

    def holders(self, name: str) -> dict[str, bool]:
        """The other models that hold a revision of it, and for each whether its current revision does."""
        query = (
            select(holds.c.model, holds.c.model_revision == names.c.revision)
            .distinct()
            .join_from(holds, names, names.c.name == holds.c.model)
            .where(holds.c.name == name, holds.c.model != name)
        )
        found: dict[str, bool] = {}
        for model, is_current in self.connection.execute(query):
            found[model] = found.get(model, False) or is_current
        return found

    def append(self, name: str, current: Revision | None, draft: Draft, cause: str) -> Revision:
        execute = self.connection.execute
        for blob in (draft.scaffold, draft.state):
            if isinstance(blob, Blob) and execute(_HAS_BLOB, {"digest": blob.digest}).first() is None:
                execute(insert(blobs), blob._asdict())
        last = current.number if current else execute(_LAST_NUMBER, {"name": name}).scalar()
        revision = Revision(name, draft.kind, (last or 0) + 1, *draft.content)
        if last is None:
            execute(insert(names), {"name": name, "kind": draft.kind, "revision": revision.number})
        else:
            execute(_RENUMBER, {"key": name, "kind": draft.kind, "revision": revision.number})
        about = {"created_at": now(), "cause": cause, "outline": orjson.dumps(draft.outline).decode()}
        execute(insert(revisions), {"name": name, "revision": revision.number, **draft.content._asdict(), **about})
        if draft.held:
            execute(insert(holds), _holds(revision, draft))
        return revision

    def delete(self, name: str) -> None:
        """Its row in `names` stays, so that its numbers are never used again."""
        self.connection.execute(delete(holds).where(holds.c.model == name))
        self._drop(receipts, receipts.c.name == name)
        self._drop(revisions, revisions.c.name == name)

    def prune(self, name: str, keep: int) -> None:
        """Drops all but the newest `keep` revisions and those that a model holds."""
        newest_first = (
            select(revisions.c.revision).where(revisions.c.name == name).order_by(revisions.c.revision.desc())
        )
        oldest_kept = self.connection.scalar(newest_first.offset(keep - 1).limit(1)) or 0
        is_held = exists().where(holds.c.name == revisions.c.name, holds.c.revision == revisions.c.revision)
        self._drop(revisions, and_(revisions.c.name == name, revisions.c.revision < oldest_kept, ~is_held))

    def drop_expired_receipts(self) -> None:
        last = self.connection.scalar(_LAST_TO_EXPIRE, {"time": now() - RECEIPT_MILLISECONDS})
        if last is not None:
            self._drop(receipts, receipts.c.created_at <= last)

    def _drop(self, relation: Relation, condition: ColumnElement[bool]) -> None:
        """Revisions or receipts, and the blobs that nothing else needs."""
        statement = delete(relation).where(condition).returning(relation.c.scaffold, relation.c.state)
        digests = list({digest for row in self.connection.execute(statement) for digest in row})
        users = revisions.c.scaffold, revisions.c.state, receipts.c.scaffold, receipts.c.state
        is_unused = [~exists().where(user == blobs.c.digest) for user in users]
        for start in range(0, len(digests), BLOBS_AT_ONCE):
            some = digests[start : start + BLOBS_AT_ONCE]
            self.connection.execute(delete(blobs).where(blobs.c.digest.in_(some), *is_unused))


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
