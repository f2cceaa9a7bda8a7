"""Predictions for Label Studio tasks, whichever server asks for them."""
