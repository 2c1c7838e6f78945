"""Reading: which revisions some references stand for, and their content."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, select, tuple_

from service.base.problems import Problem, quoted
from service.probability.networks.sources import Entry, Model, Reference
from service.probability.tables.table import Table
from service.store import codec
from service.store.catalog import Catalog
from service.store.revisions import Revision, numbers_by_name
from service.store.schema import IS_CURRENT, blobs, names, revisions

NUMBERED_AT_ONCE = 200  # References in one statement. SQLite limits how deep its condition may be.

_COLUMNS = select(names.c.name, names.c.kind, revisions.c.revision, revisions.c.scaffold, revisions.c.state)
_CURRENT = _COLUMNS.join_from(names, revisions, IS_CURRENT)
_CURRENT_OF_ONE = _CURRENT.where(names.c.name == bindparam("name"))
_CURRENT_OF_MANY = _CURRENT.where(names.c.name.in_(bindparam("names", expanding=True)))
_BLOB = select(blobs.c.data).where(blobs.c.digest == bindparam("digest"))


class Vanished(Problem):
    """Content was dropped between reading its revision and reading it. Reading both again settles it."""

    def __init__(self) -> None:
        super().__init__("busy", "What was asked for changed while it was being read. Try again.")


class Snapshot:
    """One consistent look at some references: their revisions are read at once, and content never changes.

    With a `connection`, it reads inside that connection's transaction.
    """

    def __init__(self, catalog: Catalog, entries: Iterable[Entry], connection: Connection | None = None) -> None:
        self.catalog = catalog
        self.connection = connection
        self.references = {str(entry): entry for entry in entries if isinstance(entry, Reference)}
        self.revisions = self._read_revisions()  # By reference: `name` or `name@3`. Unknown ones are left out.

    @staticmethod
    def with_current(
        catalog: Catalog, entries: Sequence[Entry], name: str, connection: Connection | None = None
    ) -> tuple["Snapshot", Revision | None]:
        """A snapshot of the entries, and one more name's current revision at the same moment."""
        snapshot = Snapshot(catalog, [*entries, Reference(name)], connection)
        current = snapshot.revisions.get(name)
        if not any(isinstance(entry, Reference) and str(entry) == name for entry in entries):
            del snapshot.references[name]
            snapshot.revisions.pop(name, None)
        return snapshot, current

    def _read_revisions(self) -> dict[str, Revision]:
        references = self.references.values()
        latest = [each.name for each in references if each.revision is None]
        numbered = [(each.name, each.revision) for each in references if each.revision is not None]
        found = {revision.name: revision for revision in map(Revision._make, self._current_rows(latest))}
        # A numbered revision never changes, so those need not be read at the same moment.
        for start in range(0, len(numbered), NUMBERED_AT_ONCE):
            some = numbered[start : start + NUMBERED_AT_ONCE]
            query = _COLUMNS.join_from(names, revisions).where(
                revisions.c.name.in_({name for name, _ in some}),
                revisions.c.revision.in_({number for _, number in some}),
                tuple_(revisions.c.name, revisions.c.revision).in_(some),
            )
            found |= {str(revision): revision for revision in map(Revision._make, self._rows(query))}
        return found

    def _current_rows(self, latest: Sequence[str]) -> Sequence[Any]:
        if not latest:
            return []
        if len(latest) == 1:
            return self._rows(_CURRENT_OF_ONE, {"name": latest[0]})
        return self._rows(_CURRENT_OF_MANY, {"names": latest})

    def _rows(self, query: Executable, parameters: Mapping[str, Any] | None = None) -> Sequence[Any]:
        if self.connection is None:
            return self.catalog.database.rows(query, parameters)
        return self.connection.execute(query, parameters).all()

    def revision(self, reference: Reference) -> Revision:
        found = self.revisions.get(str(reference))
        if found is None:
            raise Problem("not-found", f"Nothing is stored as {quoted(str(reference))}.")
        return found

    def named(self) -> dict[str, Revision]:
        """The revisions in the order in which they were named. All must have been found."""
        return {key: self.revisions[key] for key in self.references}

    def sources(self) -> dict[str, int]:
        return numbers_by_name(self.named().values())

    def table(self, revision: Revision) -> Table:
        cache = self.catalog.cache

        def read_scaffold() -> codec.Scaffold:
            return codec.read_scaffold(self._blob(revision.scaffold))

        def read_table() -> Table:
            scaffold = cache.get(revision.scaffold, read_scaffold, lambda scaffold: scaffold.frame.footprint())
            return codec.read_table(scaffold, self._blob(revision.state))

        return cache.get(revision.content, read_table, Table.footprint)

    def model(self, revision: Revision) -> Model:
        def read_model() -> Model:
            return codec.read_model(self._blob(revision.scaffold))

        return self.catalog.cache.get(revision.scaffold, read_model, Model.footprint)

    def held_by(self, model: Revision) -> dict[str, Revision]:
        """The revisions that a model's revision holds, by the references that name them."""
        return codec.read_model_state(self._blob(model.state))

    def _blob(self, digest: str) -> bytes:
        rows = self._rows(_BLOB, {"digest": digest})
        if not rows:
            raise Vanished()
        return rows[0][0]
