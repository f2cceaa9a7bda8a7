"""Paid people: their visits, checks, time and pay, and what becomes of their work when they are excluded."""
