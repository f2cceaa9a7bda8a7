"""Slots, votes and rounds: what every kind of study shares.

Rows are locked in one order, so PostgreSQL cannot deadlock: study or annotator, then item, then slot.
On SQLite each transaction holds the one write lock from its start.
"""
