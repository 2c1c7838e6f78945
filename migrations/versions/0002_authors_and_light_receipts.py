"""A message and an author for each revision, receipts that can let go of their content, and an index for lists."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("revisions", sa.Column("message", sa.Text()))
    op.add_column("revisions", sa.Column("author", sa.Text()))
    op.create_index("names_kind_ix", "names", ["kind", "name"])

    op.add_column("receipts", sa.Column("revision", sa.BigInteger()))
    # A name may have millions of revisions, and so may a state, so each receipt needs an index of both.
    op.create_index("revisions_by_receipt", "revisions", ["name", "state", "revision"])
    # A receipt whose revision has been pruned gets 0, which is older than any.
    op.execute(
        "UPDATE receipts SET revision = coalesce((SELECT max(revisions.revision) FROM revisions "
        "WHERE revisions.name = receipts.name AND revisions.state = receipts.state), 0)"
    )
    op.drop_index("revisions_by_receipt", "revisions")
    with op.batch_alter_table("receipts") as receipts:
        receipts.alter_column("revision", existing_type=sa.BigInteger(), nullable=False)
        for digest in ("shape", "state"):
            receipts.alter_column(digest, existing_type=sa.String(32), nullable=True)
    has_content = sa.text("state IS NOT NULL")
    op.create_index(
        "receipts_revision_ix", "receipts", ["name", "revision"], sqlite_where=has_content, postgresql_where=has_content
    )
