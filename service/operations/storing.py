"""Storing what a request sends, copying a revision, pruning and deleting."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from service.base.limits import budget
from service.base.problems import Problem, invalid, listed, quoted, within
from service.operations.reading import find_table
from service.operations.resolving import find
from service.operations.specs import ModelSpec, TableSpec
from service.operations.writing import Commit, WriteRequest, commit, draft_of_model, draft_of_table
from service.probability.networks.sources import Entry, Model, Reference, inline
from service.probability.tables import grids
from service.probability.tables.table import Table
from service.store.catalog import Catalog
from service.store.revisions import CONDITIONAL, DISTRIBUTION, MODEL, Revision
from service.store.snapshot import Snapshot
from service.store.transaction import Transaction, transaction

Upload = TableSpec | ModelSpec | Table | Model | Reference  # As JSON, as read from a file, or to be copied.
MOST_MODELS_NAMED = 50


class Stored(NamedTuple):
    commit: Commit
    notes: list[str]


def put(catalog: Catalog, kind: str, name: str, upload: Upload, write: WriteRequest) -> Stored:
    if isinstance(upload, Reference):
        return Stored(_copy(catalog, kind, name, upload, write), [])
    content = upload.build() if isinstance(upload, TableSpec | ModelSpec) else upload
    if isinstance(content, Model):
        notes = [*content.notes, *_notes_on_grids(content.tables)]
        return Stored(_put_model(catalog, name, content, "put", write), notes)
    _refuse_other_kind(content, kind, name)
    notes = [*content.notes, *grids.notes_on_storing(content)]
    return Stored(_put_table(catalog, name, content, "put", write), notes)


def _notes_on_grids(entries: Iterable[Entry]) -> list[str]:
    return [note for table in inline(entries) for note in grids.notes_on_storing(table)]


def _refuse_other_kind(table: Table, kind: str, name: str) -> None:
    own, having = (CONDITIONAL, "with") if table.given else (DISTRIBUTION, "without")
    if own != kind:
        raise invalid(f"A table {having} given variables is a {own}: put it at /v1/{own}s/{name}.", "given")


def _put_table(catalog: Catalog, name: str, table: Table, cause: str, write: WriteRequest) -> Commit:
    draft = draft_of_table(table)
    with transaction(catalog) as changes:
        current = changes.current(name)
        write.check(current)
        return commit(changes, name, current, draft, cause)


def _put_model(catalog: Catalog, name: str, model: Model, cause: str, write: WriteRequest) -> Commit:
    with budget().separately():
        draft = draft_of_model(model, Snapshot(catalog, model.tables))
    with transaction(catalog) as changes:
        latest = changes.snapshot(model.tables)
        if latest.revisions != draft.held:  # One of its tables has changed meanwhile.
            draft = draft_of_model(model, latest)
        current = changes.current(name)
        write.check(current)
        return commit(changes, name, current, draft, cause)


def _copy(catalog: Catalog, kind: str, name: str, origin: Reference, write: WriteRequest) -> Commit:
    """A revision that answers as `origin` does, and goes on doing so."""
    snapshot = Snapshot(catalog, [origin])
    with within("from"):
        revision = find(snapshot, origin, kind)
    cause = f"from {revision}"
    if kind != MODEL:
        return _put_table(catalog, name, snapshot.table(revision), cause, write)
    model, held = snapshot.model(revision), snapshot.held_by(revision)

    def pinned(entry: Entry) -> Entry:
        return replace(entry, revision=held[str(entry)].number) if isinstance(entry, Reference) else entry

    return _put_model(catalog, name, replace(model, tables=list(map(pinned, model.tables))), cause, write)


def put_model_table(catalog: Catalog, name: str, variable: str, spec: TableSpec, write: WriteRequest) -> Stored:
    """Replaces the table that defines a variable. Only this model changes, even if it named a stored table."""
    table = spec.build()
    with transaction(catalog) as changes:
        snapshot = changes.snapshot_of(name)
        current = find(snapshot, Reference(name), MODEL)
        write.check(current)
        model, old = snapshot.model(current), find_table(snapshot, current, variable)
        if not old.is_whole_entry:
            inner = quoted(str(model.tables[old.position]))
            raise Problem("conflict", f"{quoted(variable)} comes from the model {inner}. Change it there.")
        if set(table.variables) != set(old.table.variables):
            detail = f"The new table must define {listed(old.table.variables)}, as the old one does."
            raise Problem("incompatible-tables", detail, "variables")
        tables = list(model.tables)
        tables[old.position] = table
        draft = draft_of_model(replace(model, tables=tables), changes.snapshot(tables))
        committed = commit(changes, name, current, draft, f"put the table of {variable}")
    return Stored(committed, [*table.notes, *grids.notes_on_storing(table)])


def delete(catalog: Catalog, kind: str, name: str, write: WriteRequest) -> None:
    with transaction(catalog) as changes:
        _expected(changes, kind, name, write)
        if holders := changes.holders(name):
            models = listed(sorted(holders), MOST_MODELS_NAMED)
            is_held_now = any(holders.values())
            advice = "Change or delete them first." if is_held_now else "Only their old revisions do: prune those."
            raise Problem("in-use", f"{quoted(name)} is used by these models: {models}. {advice}")
        changes.delete(name)


def prune(catalog: Catalog, kind: str, name: str, keep: int, write: WriteRequest) -> None:
    with transaction(catalog) as changes:
        _expected(changes, kind, name, write)
        changes.prune(name, keep)


def _expected(changes: Transaction, kind: str, name: str, write: WriteRequest) -> Revision:
    current = find(changes.snapshot_of(name), Reference(name), kind)
    write.check(current)
    return current
