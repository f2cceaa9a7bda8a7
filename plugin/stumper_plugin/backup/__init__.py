"""A home in one zip file, which either database can read back. docs/backup.md describes it."""
