"""Writing a table that is worked out from what is stored: atomically, and once for each idempotency key."""

import json
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import orjson
from sqlalchemy import Connection, bindparam, insert, select

from service.probability.limits import budget
from service.probability.problems import invalid, within
from service.probability.questions.situation import Answer
from service.probability.sources import Reference
from service.probability.values import dumps, read_value
from service.store import codec
from service.store.catalog import DISTRIBUTION, Catalog, Entry, Head, Reading
from service.store.changes import Changes, Draft, Guard, changing, now
from service.store.schema import receipts

RECEIPT_MILLISECONDS = 25 * 3600 * 1000  # A day, and an hour for replicas whose clocks differ.
QUICK_SECONDS = 0.25
SLOW_TRIES = 3

_RECEIPT = select(receipts).where(receipts.c.name == bindparam("name"), receipts.c.key == bindparam("key"))
_EXPIRED = (
    select(receipts.c.created_at).where(receipts.c.created_at < bindparam("time")).order_by(receipts.c.created_at)
)
_LAST_TO_DROP = _EXPIRED.offset(63).limit(1)  # Expired receipts go a few at a time.


@dataclass(frozen=True)
class Update:
    name: str
    entries: Sequence[Entry]  # All that it reads.
    work_out: Callable[[Reading], Answer]  # Its `distribution` is the table to write.
    exact: bool
    guard: Guard
    key: str | None
    request: str  # A digest of the request, which a repeat of the key must share.
    saved_from: str | None = None  # The path of a question with `save_as`. Without one, it updates a belief.

    def apply(self, catalog: Catalog) -> tuple[Answer, Head]:
        """Worked out before taking the write lock, and again under it if another write got in between."""
        if self.key is not None:
            with catalog.database.snapshot() as connection:
                if repeat := self._repeat(catalog, connection):
                    return repeat
        for attempt in range(1, SLOW_TRIES + 1):
            started = time.perf_counter()
            before = Reading(catalog, [Reference(self.name)]).heads.get(self.name) if self.saved_from else None
            reading = Reading(catalog, self.entries)
            answer, draft = self._worked_out(reading)
            may_block = time.perf_counter() - started < QUICK_SECONDS or attempt == SLOW_TRIES
            with changing(catalog) as changes:
                if repeat := self._repeat(catalog, changes.connection):
                    return repeat
                latest, current = changes.reading(self.entries), changes.current(self.name)
                if latest.heads != reading.heads and (current != before or not self.saved_from):
                    if not may_block:
                        continue
                    answer, draft = self._worked_out(latest)
                self.guard(current)
                return self._commit(changes, current, answer, draft)
        raise AssertionError("The last attempt always commits.")

    def _worked_out(self, reading: Reading) -> tuple[Answer, Draft]:
        with budget().separately():
            answer = self.work_out(reading)
            table = answer["distribution"]
            shape = None
            if not self.saved_from:
                head = reading.heads[self.name]
                prior = reading.table(head)
                table = replace(table, description=prior.description)
                shape = head.shape if (table.inexact, table.counted) == (prior.inexact, prior.counted) else None
            draft = Draft.of_table(table, shape)
            # The answer shows what is stored, to the last digit, as a repeat of it will. It is written out
            # before the commit, since an answer that is refused as too large must change nothing.
            stored = codec.read_table(
                codec.Shape(table.frame, table.description, table.inexact, table.counted), draft.state.data
            )
            return answer | {"distribution": stored.document(self.exact), "sources": reading.sources()}, draft

    def _commit(self, changes: Changes, current: Head | None, answer: Answer, draft: Draft) -> tuple[Answer, Head]:
        if self.saved_from:
            with within("save_as"):
                head = changes.put(self.name, current, draft, f"saved from {self.saved_from}").head
            answer["saved"] = {"name": head.name, "kind": head.kind, "revision": head.revision}
        else:
            head = changes.put(self.name, current, draft, "update", always=True).head
            answer["revision"] = head.revision
        if self.key is not None:
            row = {
                "name": self.name,
                "key": self.key,
                "request": self.request,
                "shape": head.shape,
                "state": head.state,
            }
            rest = zlib.compress(dumps(answer | {"distribution": None}), 1)
            changes.connection.execute(insert(receipts), row | {"answer": rest, "created_at": now()})
        if (last := changes.connection.scalar(_LAST_TO_DROP, {"time": now() - RECEIPT_MILLISECONDS})) is not None:
            changes.drop(receipts, receipts.c.created_at <= last)
        return answer, head

    def _repeat(self, catalog: Catalog, connection: Connection) -> tuple[Answer, Head] | None:
        receipt = (
            None if self.key is None else connection.execute(_RECEIPT, {"name": self.name, "key": self.key}).first()
        )
        if receipt is None:
            return None
        if receipt.request != self.request:
            raise invalid("This Idempotency-Key was already used for this name, with another body.")
        answer = json.loads(
            zlib.decompress(receipt.answer),
            parse_float=orjson.Fragment,
            parse_int=lambda text: read_value(Decimal(text)),
        )
        written = answer.get("saved", answer)
        head = Head(self.name, written.get("kind", DISTRIBUTION), written["revision"], receipt.shape, receipt.state)
        return answer | {"distribution": Reading(catalog, (), connection).table(head).document(self.exact)}, head
