"""The Django app that runs inside Label Studio. All of it is private; use the `stumper` SDK."""
