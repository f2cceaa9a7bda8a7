"""From the crowd's few labels to all questions: a masked model's run, the forests, and their review."""
