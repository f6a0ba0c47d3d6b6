"""A running number for each tray of tomato sections, and the resolution that its file stated."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    number = sa.Column("number", sa.Integer, nullable=False, server_default="0")
    op.add_column("section_trays", number)
    op.add_column("section_trays", sa.Column("file_dpi", sa.Float))
    connection = op.get_bind()
    ids = connection.scalars(sa.text("SELECT id FROM section_trays ORDER BY captured_at, id")).all()
    for count, id_ in enumerate(ids, 1):
        numbering = sa.text("UPDATE section_trays SET number = :number WHERE id = :id")
        connection.execute(numbering, {"number": count, "id": id_})
