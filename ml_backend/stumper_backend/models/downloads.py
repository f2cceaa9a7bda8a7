"""Fetches a model's files from the Hub. As a program it fetches the default pool, and needs no torch."""

from huggingface_hub import snapshot_download, try_to_load_from_cache

from stumper._core.model_names import DEFAULT_POOL

_SETTINGS = ["*.json", "*.txt", "*.jinja", "*.model"]
_WEIGHTS = ["model*.safetensors"]


def download(name: str, revision: str | None = None) -> None:
    """The weights come last, since a model that has them counts as whole, and is loaded with no network."""
    for patterns in (_SETTINGS, _WEIGHTS):
        snapshot_download(name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*")


if __name__ == "__main__":
    for model in DEFAULT_POOL:
        if not isinstance(try_to_load_from_cache(model, "model.safetensors"), str):
            download(model)
