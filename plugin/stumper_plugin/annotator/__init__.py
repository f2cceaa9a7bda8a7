"""Everything that an annotator can reach."""
