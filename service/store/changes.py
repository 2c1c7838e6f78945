"""Writing: new revisions, the models that follow them, and deletion. All of it inside one transaction."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, and_, bindparam, delete, exists, insert, select, update
from sqlalchemy import Table as Relation

from service.probability.limits import budget
from service.probability.network import Network
from service.probability.problems import Problem, listed, quoted, shortened, within
from service.probability.sources import Model, Reference, definitions
from service.probability.tables.table import Table
from service.store import codec
from service.store.catalog import CONDITIONAL, DISTRIBUTION, MODEL, Catalog, Head, Reading
from service.store.codec import Blob
from service.store.schema import blobs, holds, names, receipts, revisions

Guard = Callable[[Head | None], None]  # Sees the current revision, and raises if the write must not happen.
SHOWN_VARIABLES = 20

_NAME = select(names.c.revision).where(names.c.name == bindparam("name"))
_RENUMBER = update(names).where(names.c.name == bindparam("key"))
_HAS_BLOB = select(blobs.c.digest).where(blobs.c.digest == bindparam("digest"))
_FOLLOWERS = (
    select(holds.c.model)
    .join_from(names, holds, and_(names.c.name == holds.c.model, names.c.revision == holds.c.model_revision))
    .where(holds.c.name == bindparam("name"), holds.c.revision == bindparam("revision"), holds.c.follows)
    .order_by(holds.c.model)
)


@dataclass(frozen=True)
class Draft:
    """Content that is ready to be written, so that the transaction can be short. `shape` may be a known digest."""

    kind: str
    shape: Blob | str
    state: Blob
    summary: dict[str, Any]
    holds: dict[str, Head]

    @staticmethod
    def of_table(table: Table, shape: str | None = None) -> "Draft":
        summary: dict[str, Any] = {"given": table.given[:SHOWN_VARIABLES]} if table.given else {}
        summary |= _summary(table.variables, table.description) | {"row_count": len(table.frame)}
        kind = CONDITIONAL if table.given else DISTRIBUTION
        return Draft(kind, shape or codec.table_shape(table), Blob.of(codec.table_state(table)), summary, {})

    @staticmethod
    def of_model(model: Model, reading: Reading, shape: str | None = None) -> "Draft":
        """Checks it, as a question would."""
        with within("tables"):
            parts = reading.parts(model.tables)
        _refuse_unexpected(model, reading.sources())
        network = Network([*parts, *definitions(model.define)])
        network.engine.check(hazard for variable in network.variables.values() for hazard in variable.hazards)
        for name in model.labels:
            network.variable(name, "labels", name)
        summary = _summary(list(network.variables), model.description)
        summary["table_count"] = sum(isinstance(part, Table) for part in parts)
        fixed = {key: reading.heads[key] for key in reading.references}
        state = Blob.of(orjson.dumps({key: list(head) for key, head in fixed.items()}))
        return Draft(MODEL, shape or codec.model_shape(model), state, summary, fixed)


def _refuse_unexpected(model: Model, sources: dict[str, int]) -> None:
    """An old revision that is put back would follow today's tables, and so not be what it was."""
    if model.expected is None or model.expected == sources:
        return
    name = next(name for name in (*sources, *model.expected) if sources.get(name) != model.expected.get(name, 0))
    would_hold = f"revision {sources[name]}" if name in sources else "no revision"
    detail = (
        f"The model would hold {would_hold} of {quoted(name)}, which is not what its sources say. Leave out sources "
        'to follow the current tables, or put {"from": "name@revision"} to go back to a revision of the model.'
    )
    raise Problem("stale-revision", detail, "sources")


def _summary(variables: Any, description: str) -> dict[str, Any]:
    summary = {"variables": variables[:SHOWN_VARIABLES], "variable_count": len(variables)}
    return summary | {"description": shortened(description, 200)} if description else summary


@dataclass(frozen=True)
class Written:
    head: Head
    created: bool
    summary: dict[str, Any]


def now() -> int:
    return time.time_ns() // 1_000_000


@contextmanager
def changing(catalog: Catalog) -> Iterator["Changes"]:
    with catalog.database.writing() as connection:
        yield Changes(catalog, connection)


def put(catalog: Catalog, name: str, content: Table | Model, cause: str, guard: Guard) -> Written:
    if isinstance(content, Table):
        draft = Draft.of_table(content)
    else:
        with budget().separately():
            draft = Draft.of_model(content, Reading(catalog, content.tables))
    with changing(catalog) as changes:
        if isinstance(content, Model) and (reading := changes.reading(content.tables)).heads != draft.holds:
            draft = Draft.of_model(content, reading)  # One of its tables has changed meanwhile.
        current = changes.current(name)
        guard(current)
        return changes.put(name, current, draft, cause)


def copy(catalog: Catalog, name: str, kind: str, origin: Reference, guard: Guard) -> Written:
    """A revision that answers as `origin` does, and goes on doing so."""
    reading = Reading(catalog, [origin])
    with within("from"):
        head = reading.head(origin, kind)
    cause = f"from {head.name}@{head.revision}"
    if kind != MODEL:
        return put(catalog, name, reading.table(head), cause, guard)
    model, fixed = reading.model(head), reading.fixed_by(head)
    pinned = [
        replace(entry, revision=fixed[str(entry)].revision) if isinstance(entry, Reference) else entry
        for entry in model.tables
    ]
    return put(catalog, name, replace(model, tables=pinned), cause, guard)


class Changes:
    def __init__(self, catalog: Catalog, connection: Connection) -> None:
        self.catalog = catalog
        self.connection = connection

    def reading(self, entries: Iterable[Table | Reference]) -> Reading:
        return Reading(self.catalog, entries, self.connection)

    def current(self, name: str) -> Head | None:
        return self.reading([Reference(name)]).heads.get(name)

    def put(self, name: str, current: Head | None, draft: Draft, cause: str, always: bool = False) -> Written:
        """A new revision, unless the content is the same and not `always`."""
        if current and current.kind != draft.kind:
            raise Problem("conflict", f"{quoted(name)} is a {current.kind}, so it cannot also be a {draft.kind}.")
        shape, state = self._keep(draft.shape), self._keep(draft.state)
        if current and (current.shape, current.state) == (shape, state) and not always:
            return Written(current, False, draft.summary)
        followers = self._followers(current) if current else []
        if looping := [key for key in draft.holds if key == name or key in followers]:
            raise Problem("incompatible-tables", f"The models form a cycle, through {listed(looping)}.", "tables")
        head = self._append(name, current, draft, shape, state, cause)
        for follower in followers:
            self._follow(follower, head)
        return Written(head, current is None, draft.summary)

    def _keep(self, blob: Blob | str) -> str:
        if isinstance(blob, str):
            return blob
        if self.connection.execute(_HAS_BLOB, {"digest": blob.digest}).first() is None:
            self.connection.execute(insert(blobs), blob._asdict())
        return blob.digest

    def _append(self, name: str, current: Head | None, draft: Draft, shape: str, state: str, cause: str) -> Head:
        execute = self.connection.execute
        last = current.revision if current else execute(_NAME, {"name": name}).scalar()
        head = Head(name, draft.kind, (last or 0) + 1, shape, state)
        if last is None:
            execute(insert(names), {"name": name, "kind": head.kind, "revision": head.revision})
        else:
            execute(_RENUMBER, {"key": name, "kind": head.kind, "revision": head.revision})
        row = {"name": name, "revision": head.revision, "shape": shape, "state": state, "created_at": now()}
        execute(insert(revisions), row | {"cause": cause, "summary": orjson.dumps(draft.summary).decode()})
        if draft.holds:
            execute(
                insert(holds),
                [
                    {"model": name, "model_revision": head.revision, "name": held.name, "revision": held.revision}
                    | {"follows": draft.holds.get(held.name) == held}
                    for held in dict.fromkeys(draft.holds.values())
                ],
            )
        return head

    def _followers(self, changed: Head) -> list[str]:
        """The models that name it without a number, directly or not, each after those that it names."""
        sorter: TopologicalSorter[str] = TopologicalSorter()
        waiting, seen = [changed], {changed.name}
        for head in waiting:
            for model in self.connection.scalars(_FOLLOWERS, {"name": head.name, "revision": head.revision}).all():
                sorter.add(model, head.name)
                if model not in seen:
                    seen.add(model)
                    waiting.append(self.reading([Reference(model)]).heads[model])
        return [name for name in sorter.static_order() if name != changed.name]

    def _follow(self, name: str, changed: Head) -> None:
        reading = self.reading([Reference(name)])
        current = reading.heads[name]
        try:
            with budget().separately():
                model = reading.model(current)
                draft = Draft.of_model(model, self.reading(model.tables), current.shape)
        except Problem as problem:
            if problem.code in ("busy", "unavailable"):
                raise
            detail = f"This change to {quoted(changed.name)} would break the model {quoted(name)}. {problem.detail}"
            raise Problem("in-use", detail) from None
        self._append(
            name, current, draft, current.shape, self._keep(draft.state), f"followed {changed.name}@{changed.revision}"
        )

    def delete(self, head: Head) -> None:
        users = select(holds.c.model, holds.c.model_revision == names.c.revision).distinct()
        users = users.join_from(holds, names, names.c.name == holds.c.model)
        rows = self.connection.execute(users.where(holds.c.name == head.name, holds.c.model != head.name)).all()
        if rows:
            models = listed(sorted({model for model, _ in rows}), 50)
            advice = (
                "Change or delete them first."
                if any(now for _, now in rows)
                else "Only their old revisions do: prune those."
            )
            raise Problem("in-use", f"{quoted(head.name)} is used by these models: {models}. {advice}")
        self.connection.execute(delete(holds).where(holds.c.model == head.name))
        self.drop(receipts, receipts.c.name == head.name)
        self.drop(revisions, revisions.c.name == head.name)

    def prune(self, head: Head, keep: int) -> None:
        newest = select(revisions.c.revision).where(revisions.c.name == head.name).order_by(revisions.c.revision.desc())
        oldest_kept = self.connection.scalar(newest.offset(keep - 1).limit(1)) or 0
        is_held = exists().where(holds.c.name == revisions.c.name, holds.c.revision == revisions.c.revision)
        self.drop(revisions, and_(revisions.c.name == head.name, revisions.c.revision < oldest_kept, ~is_held))

    def drop(self, relation: Relation, condition: ColumnElement[bool]) -> None:
        """Revisions or receipts, and the content that nothing else needs."""
        dropped = self.connection.execute(
            delete(relation).where(condition).returning(relation.c.shape, relation.c.state)
        )
        digests = list({digest for row in dropped for digest in row})
        is_unused = [
            ~exists().where(user.c[part] == blobs.c.digest)
            for user in (revisions, receipts)
            for part in ("shape", "state")
        ]
        for start in range(0, len(digests), 1000):
            self.connection.execute(delete(blobs).where(blobs.c.digest.in_(digests[start : start + 1000]), *is_unused))
