"""Alembic's entry point. `lastro.core.database` runs it inside its own transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="lastro_version")
context.run_migrations()
