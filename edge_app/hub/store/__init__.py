"""All of the hub's SQL, for SQLite and PostgreSQL alike."""
