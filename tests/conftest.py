import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from stumper._model_names import BLIP, SMOLVLM
from tests.helpers import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of real VQA data, which is not part of the repository."""
    folder = os.environ.get("STUMPER_REFERENCE_DATA")
    if not folder:
        pytest.skip("STUMPER_REFERENCE_DATA does not name the reference data")
    return Path(folder)


def _downloaded(name):
    from huggingface_hub import snapshot_download

    return snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.safetensors", "*.model"])


@pytest.fixture(scope="session")
def blip():
    _downloaded(BLIP)
    return BLIP


@pytest.fixture(scope="session")
def smolvlm():
    _downloaded(SMOLVLM)
    return SMOLVLM


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """For tests that are not about the model. It always says "zq zq zq ..."."""
    from tests import tiny_models

    return tiny_models.blip(tmp_path_factory.mktemp("models") / "tiny-blip", always="zq")


@pytest.fixture(scope="session")
def tiny_blip(tmp_path_factory):
    from tests import tiny_models

    return tiny_models.blip(tmp_path_factory.mktemp("models") / "tiny-blip")


@pytest.fixture(scope="session")
def tiny_smolvlm(tmp_path_factory):
    from tests import tiny_models

    return tiny_models.smolvlm(tmp_path_factory.mktemp("models") / "tiny-smolvlm")


@pytest.fixture(scope="session")
def small_encoders(tmp_path_factory):
    """Folders of the smallest real reader and listener, and of a looker with random weights."""
    from tests import tiny_models

    return {
        "image": tiny_models.siglip(tmp_path_factory.mktemp("models") / "tiny-siglip"),
        "text": _downloaded("google/flan-t5-small"),
        "audio": _downloaded("openai/whisper-tiny"),
    }


@pytest.fixture(scope="session")
def example_plugin(tmp_path_factory):
    """A folder for PYTHONPATH in which the example of an own model is installed."""
    folder = tmp_path_factory.mktemp("plugins")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
    subprocess.run([*pip, ROOT / "examples/own-model"], check=True)
    return folder
