"""The database's tables. A test holds them equal to the migrations."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    and_,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "ix": "%(column_0_label)s_ix",
    }
)

# Postgres would otherwise sort names by the server's locale, and SQLite by their bytes.
Name = String(128).with_variant(String(128, collation="C"), "postgresql")
Digest = String(32)

# Content, under its hash, so that a belief's revisions share one copy of its values.
_HAS_BASE = text("base IS NOT NULL")
blobs = Table(
    "blobs",
    metadata,
    Column("digest", Digest, primary_key=True),
    Column("data", LargeBinary, nullable=False),
    # The key is checked only at the commit, so that a restore may copy the blobs in any order.
    Column("base", Digest, ForeignKey("blobs.digest", deferrable=True, initially="DEFERRED")),
    Index("blobs_base_ix", "base", sqlite_where=_HAS_BASE, postgresql_where=_HAS_BASE),
)

# A deleted name stays, without a revision of its number, so that the number is never used again.
names = Table(
    "names",
    metadata,
    Column("name", Name, primary_key=True),
    Column("kind", String(16), nullable=False),
    Column("revision", BigInteger, nullable=False),
    Index("names_kind_ix", "kind", "name"),
)


def _content(nullable: bool = False) -> list[Column[str]]:
    """The digests of a scaffold and a state."""
    return [
        Column("shape", Digest, ForeignKey("blobs.digest"), key="scaffold", nullable=nullable, index=True),
        Column("state", Digest, ForeignKey("blobs.digest"), nullable=nullable, index=True),
    ]


revisions = Table(
    "revisions",
    metadata,
    Column("name", Name, ForeignKey("names.name"), primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    *_content(),
    Column("created_at", BigInteger, nullable=False),  # Milliseconds since 1970.
    Column("cause", Text, nullable=False),
    Column("summary", Text, key="outline", nullable=False),  # JSON.
    Column("message", Text),
    Column("author", Text),
)
IS_CURRENT = and_(revisions.c.name == names.c.name, revisions.c.revision == names.c.revision)

# The revisions that each revision of a model fixes. It `follows` those that it names without a number.
holds = Table(
    "holds",
    metadata,
    Column("model", Name, primary_key=True),
    Column("model_revision", BigInteger, primary_key=True),
    Column("name", Name, primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("follows", Boolean, nullable=False),
    ForeignKeyConstraint(["model", "model_revision"], ["revisions.name", "revisions.revision"], ondelete="CASCADE"),
    ForeignKeyConstraint(["name", "revision"], ["revisions.name", "revisions.revision"]),
    Index("holds_name_ix", "name", "revision"),
)

# What a write with an Idempotency-Key answered. Its table is not copied: it is the content, until pruning frees that.
_HAS_CONTENT = text("state IS NOT NULL")
receipts = Table(
    "receipts",
    metadata,
    Column("name", Name, ForeignKey("names.name"), primary_key=True),
    Column("key", String(255), primary_key=True),
    Column("request", Digest, nullable=False),
    *_content(nullable=True),
    Column("answer", LargeBinary, nullable=False),
    Column("created_at", BigInteger, nullable=False, index=True),
    Column("revision", BigInteger, nullable=False),
    Index("receipts_revision_ix", "name", "revision", sqlite_where=_HAS_CONTENT, postgresql_where=_HAS_CONTENT),
)
