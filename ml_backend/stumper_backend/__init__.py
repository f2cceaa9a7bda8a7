"""The ML backend. It keeps no study state. Only `label_studio_ml.StumperModel` is public."""

import os

# Unasked, transformers would fetch kernels, report its use, and have the Hub open a pull request on a
# repository that lacks safetensors. It reads some of these when it is imported.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
os.environ.setdefault("USE_HUB_KERNELS", "NO")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
