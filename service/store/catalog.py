"""One process's way into the store: its database, its cache of content, and the lists of what is there."""

from typing import NamedTuple

import orjson
from sqlalchemy import func, select

from service.base.cache import Cache
from service.store.database import Database
from service.store.revisions import Outline
from service.store.schema import IS_CURRENT, names, revisions


class NameRow(NamedTuple):
    name: str
    number: int
    created_at: int
    outline: Outline


class HistoryRow(NamedTuple):
    number: int
    created_at: int
    cause: str


class Catalog:
    def __init__(self, database: Database, cache_bytes: int) -> None:
        self.database = database
        self.cache = Cache(cache_bytes)  # It is keyed by hashes of content, so nothing in it is ever out of date.

    def names(self, kind: str, containing: str, after: str, limit: int) -> list[NameRow]:
        query = (
            select(names.c.name, revisions.c.revision, revisions.c.created_at, revisions.c.outline)
            .join_from(names, revisions, IS_CURRENT)
            .where(names.c.kind == kind, names.c.name > after)
            .where(func.lower(names.c.name).contains(containing.lower(), autoescape=True))
            .order_by(names.c.name)
            .limit(limit)
        )
        rows = self.database.rows(query)
        return [NameRow(name, number, created_at, orjson.loads(outline)) for name, number, created_at, outline in rows]

    def history(self, name: str, before: int, limit: int) -> list[HistoryRow]:
        """The newest first."""
        query = (
            select(revisions.c.revision, revisions.c.created_at, revisions.c.cause)
            .where(revisions.c.name == name, revisions.c.revision < before)
            .order_by(revisions.c.revision.desc())
            .limit(limit)
        )
        return [HistoryRow(*row) for row in self.database.rows(query)]
