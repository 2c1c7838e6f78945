"""A blob may add to another, so that a table which learns stores only what is new."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # Alembic would copy all the blobs to add a foreign key on SQLite, which takes one in place along with its column.
    op.execute(
        "ALTER TABLE blobs ADD COLUMN base VARCHAR(32) "
        "CONSTRAINT blobs_base_fk REFERENCES blobs (digest) DEFERRABLE INITIALLY DEFERRED"
    )
    has_base = sa.text("base IS NOT NULL")
    op.create_index("blobs_base_ix", "blobs", ["base"], sqlite_where=has_base, postgresql_where=has_base)
