"""What a write with an idempotency key answered, so that a repeat gets the same and counts once."""

import zlib
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from service.store.revisions import Content
from service.store.schema import receipts
from service.store.transaction import Transaction, now

_RECEIPT = select(receipts.c.request, receipts.c.answer, receipts.c.scaffold, receipts.c.state).where(
    receipts.c.name == bindparam("name"), receipts.c.key == bindparam("key")
)


class Receipt(NamedTuple):
    fingerprint: str
    answer: bytes
    content: Content  # Of the revision that was written. The receipt keeps it, even if that revision is pruned.


def find_receipt(connection: Connection, name: str, key: str) -> Receipt | None:
    row = connection.execute(_RECEIPT, {"name": name, "key": key}).first()
    if row is None:
        return None
    fingerprint, answer, scaffold, state = row
    return Receipt(fingerprint, zlib.decompress(answer), Content(scaffold, state))


def add_receipt(changes: Transaction, name: str, key: str, receipt: Receipt) -> None:
    row = {"name": name, "key": key, "request": receipt.fingerprint, "answer": zlib.compress(receipt.answer, level=1)}
    changes.connection.execute(insert(receipts), {**row, **receipt.content._asdict(), "created_at": now()})
