"""Alembic's entry point. `store.migrate` hands it the connection."""

from alembic import context

from doorstep.store.schema.columns import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,  # for how it names constraints
    transactional_ddl=True,
)
context.run_migrations()
