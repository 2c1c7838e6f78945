"""Bytes under their hash, so that equal content is stored once."""

import hashlib
from typing import NamedTuple

DIGEST_DIGITS = 32


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_DIGITS]


class Blob(NamedTuple):
    digest: str
    data: bytes
    base: str | None = None  # The digest of the blob that this one adds to, which must then stay.

    @staticmethod
    def of(data: bytes) -> "Blob":
        return Blob(digest(data), data)
