"""A change records the methods that assisted it, a track what it was split from, and an import what it said."""

from datetime import UTC, datetime
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """Add the three columns, and carry each video's marks of assistance over into its change log."""
    op.add_column("changes", sa.Column("assisted_by", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("tracks", sa.Column("split_from", sa.Integer(), nullable=True))
    op.add_column("imports", sa.Column("statement", sa.JSON(), nullable=True))

    # Which edits the earlier marks came from is not known, so they go into a change that cannot be undone.
    videos = sa.table("videos", sa.column("id"), sa.column("assisted_by", sa.JSON()))
    changes = sa.table(
        "changes",
        *map(sa.column, ("key", "video_id", "revision", "author", "summary", "state")),
        *(sa.column(name, sa.JSON()) for name in ("operations", "inverse", "assisted_by")),
        sa.column("made", sa.DateTime()),
    )
    mark = {
        "revision": 0,
        "author": "",
        "summary": "Edit with suggestions in view",
        "state": "final",
        "operations": [],
        "inverse": [],
        "made": datetime.now(UTC).replace(tzinfo=None),
    }
    rows = [
        mark | {"key": uuid4().hex, "video_id": video, "assisted_by": methods}
        for video, methods in op.get_bind().execute(sa.select(videos))
        if methods
    ]
    if rows:
        op.bulk_insert(changes, rows)
