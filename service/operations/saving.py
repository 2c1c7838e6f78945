"""Storing a table that is worked out from what is stored: atomically, and once for each idempotency key."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NotRequired

import orjson

from service.base.limits import budget
from service.base.problems import Problem, invalid, quoted, within
from service.operations.writing import Identity, WriteRequest, commit, draft_of_table, identity
from service.probability.networks.sources import Entry, Reference
from service.probability.questions.answers import Derived, Working
from service.probability.tables import grids
from service.probability.tables.table import Table, TableDocument
from service.probability.values.scalars import dumps, read_value
from service.store import codec
from service.store.catalog import Catalog
from service.store.receipts import Receipt, add_receipt, find_receipt
from service.store.revisions import DISTRIBUTION, Draft, Revision
from service.store.snapshot import Snapshot
from service.store.transaction import Transaction, transaction

QUICK_SECONDS = 0.25  # Work that is this quick may be done again under the write lock.
SLOW_TRIES = 3  # Slower work starts again outside the lock, and takes it only on its last try.


class TableAnswer(Working):
    distribution: TableDocument
    saved: NotRequired[Identity]
    revision: NotRequired[int]


@dataclass(frozen=True)
class _DerivedWrite(ABC):
    """Optimistic concurrency: the table is worked out first, and again if what it read has changed by the commit."""

    name: str
    entries: Sequence[Entry]  # All that `derive` reads.
    derive: Callable[[Snapshot], Derived]
    exact: bool
    write: WriteRequest

    @abstractmethod
    def _draft(self, derived: Derived, snapshot: Snapshot) -> Draft: ...

    @abstractmethod
    def _commit(self, changes: Transaction, current: Revision | None, draft: Draft, answer: TableAnswer) -> Revision:
        """Also says in the answer what was stored."""

    def run(self, catalog: Catalog) -> tuple[TableAnswer, Revision]:
        if self.write.key is not None:
            with catalog.database.reading() as connection:
                if repeat := self._repeat(Snapshot(catalog, (), connection)):
                    return repeat
        for attempt in range(1, SLOW_TRIES + 1):
            started = time.perf_counter()
            snapshot, before = Snapshot.with_current(catalog, self.entries, self.name)
            answer, draft = self._worked_out(snapshot)
            may_block = time.perf_counter() - started < QUICK_SECONDS or attempt == SLOW_TRIES
            with transaction(catalog) as changes:
                latest, current = Snapshot.with_current(catalog, self.entries, self.name, changes.connection)
                if repeat := self._repeat(latest):
                    return repeat
                # A change to the name is lost only if the question read it, itself or through a model.
                if current != before and latest.revisions != snapshot.revisions:
                    if not may_block:
                        continue
                    answer, draft = self._worked_out(latest)
                self.write.check(current)
                stored = self._commit(changes, current, draft, answer)
                self._keep_receipt(changes, answer, stored)
                return answer, stored
        raise AssertionError("The last attempt always commits.")

    def _worked_out(self, snapshot: Snapshot) -> tuple[TableAnswer, Draft]:
        """The answer shows what is stored, to the last digit, as a repeat of it will.

        It is written out before the commit, since an answer that is refused as too large must change nothing.
        """
        with budget().separately():
            derived = self.derive(snapshot)
            draft = self._draft(derived, snapshot)
            stored = codec.read_table(codec.Scaffold.of(derived.table), draft.state.data)
            return {"distribution": stored.document(self.exact), **derived.working}, draft

    def _keep_receipt(self, changes: Transaction, answer: TableAnswer, stored: Revision) -> None:
        """The table is the bulk of an answer, and is not copied: it is the revision's content."""
        if self.write.key is not None:
            rest = dumps({**answer, "distribution": None})
            add_receipt(changes, self.name, self.write.key, Receipt(self.write.fingerprint, rest, stored.content))
        changes.drop_expired_receipts()

    def _repeat(self, snapshot: Snapshot) -> tuple[TableAnswer, Revision] | None:
        """The first answer to this idempotency key, if there has been one."""
        if self.write.key is None or snapshot.connection is None:
            return None
        receipt = find_receipt(snapshot.connection, self.name, self.write.key)
        if receipt is None:
            return None
        if receipt.fingerprint != self.write.fingerprint:
            raise invalid("This Idempotency-Key was already used for this name, with another body.")
        answer: TableAnswer = json.loads(receipt.answer, parse_float=orjson.Fragment, parse_int=_whole_number)
        saved = answer.get("saved") or Identity(name=self.name, kind=DISTRIBUTION, revision=answer["revision"])
        stored = Revision(self.name, saved["kind"], saved["revision"], *receipt.content)
        answer["distribution"] = snapshot.table(stored).document(self.exact)
        return answer, stored


def _whole_number(digits: str) -> object:
    return read_value(Decimal(digits))


@dataclass(frozen=True)
class Update(_DerivedWrite):
    """A belief's posterior becomes its next revision, even if it equals the prior."""

    def _draft(self, derived: Derived, snapshot: Snapshot) -> Draft:
        prior = snapshot.revision(Reference(self.name))
        if codec.Scaffold.of(derived.table) == codec.Scaffold.of(snapshot.table(prior)):
            return draft_of_table(derived.table, prior.scaffold)  # This spares encoding the values again.
        return draft_of_table(derived.table)

    def _commit(self, changes: Transaction, current: Revision | None, draft: Draft, answer: TableAnswer) -> Revision:
        stored = commit(changes, self.name, current, draft, "update", always=True).revision
        answer["revision"] = stored.number
        return stored


@dataclass(frozen=True)
class SaveAs(_DerivedWrite):
    may_replace: bool

    def _draft(self, derived: Derived, snapshot: Snapshot) -> Draft:
        _refuse_incomplete(derived.table)
        if notes := grids.notes_on_storing(derived.table):
            derived.working.setdefault("notes", []).extend(notes)
        return draft_of_table(derived.table)

    def _commit(self, changes: Transaction, current: Revision | None, draft: Draft, answer: TableAnswer) -> Revision:
        with within("save_as"):
            if current and not self.may_replace:
                raise Problem("conflict", f"{quoted(self.name)} is already stored. Set replace to true to replace it.")
            stored = commit(changes, self.name, current, draft, f"saved from {self.write.origin}").revision
        answer["saved"] = identity(stored)
        return stored


def _refuse_incomplete(table: Table) -> None:
    if missing := table.frame.missing_given():
        detail = f"A stored conditional needs a distribution for every combination, and {missing} is impossible."
        raise invalid(detail, "save_as")
