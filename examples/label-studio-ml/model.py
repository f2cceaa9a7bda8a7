"""The script for version 1's `label-studio-ml init`. docs/how-to/stock-label-studio.md has the commands."""

from stumper_backend.label_studio_ml import StumperModel

__all__ = ["StumperModel"]
