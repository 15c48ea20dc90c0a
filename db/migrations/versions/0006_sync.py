"""A video keeps what was found of its sound and lips."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    """Add the columns, which are empty until a video's sound has been checked."""
    op.add_column("videos", sa.Column("sound_offset", sa.Double(), nullable=True))
    op.add_column("videos", sa.Column("sync_confidence", sa.Double(), nullable=True))
    op.add_column("videos", sa.Column("dubbed", sa.Boolean(), server_default=sa.false(), nullable=False))
