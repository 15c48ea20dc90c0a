"""The project's store: models, migrations and queries."""
