"""A track belongs to a person."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Give each track a person of its own. Tracks with one name are read as one person, so those need nothing more."""
    op.add_column("tracks", sa.Column("person", sa.Integer(), server_default="0", nullable=False))
    op.add_column("tracks", sa.Column("settled", sa.Boolean(), server_default=sa.false(), nullable=False))
    op.add_column("tracks", sa.Column("confidence", sa.Double(), nullable=True))
    tracks = sa.table("tracks", sa.column("person"), sa.column("number"))
    op.execute(sa.update(tracks).values(person=tracks.c.number))
