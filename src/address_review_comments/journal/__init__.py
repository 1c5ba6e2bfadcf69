"""The SQLite journal and the locks: the only place where processes meet."""
