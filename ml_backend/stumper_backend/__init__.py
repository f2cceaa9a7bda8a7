"""The ML backend. It keeps no study state. Only `label_studio_ml.StumperModel` is public."""
