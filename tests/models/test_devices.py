"""What can be shown of GPUs without one. A pretended GPU only answers questions about itself."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import peft
import pytest
import torch
from safetensors.torch import load_file

from stumper import InputError
from stumper_backend.choice.encoders.looker import Looker
from stumper_backend.engine.loader import Loader
from stumper_backend.models import device_report, loading, pretrained, turns
from stumper_backend.models.device import choose_device, precision
from tests import tiny_models
from tests.helpers import environment
from tests.models.asking import noise

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _as_before(monkeypatch):
    monkeypatch.setattr(turns, "_in_force", threading.Event())
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    yield
    torch.backends.cuda.enable_cudnn_sdp(True)


def pretend_gpus(monkeypatch, *capabilities):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
    monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "sm_120", "compute_120"])
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "H100")
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda emulated: True)


def test_the_device_is_the_best_present_unless_one_is_named(monkeypatch):
    assert (choose_device("auto"), turns._in_force.is_set()) == (CPU, False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (choose_device("auto").type, turns._in_force.is_set()) == ("mps", True)
    pretend_gpus(monkeypatch, (9, 0), (7, 5))
    assert [str(choose_device(each)) for each in ("auto", "cpu", "cuda:1")] == ["cuda", "cpu", "cuda:1"]
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    with pytest.raises(InputError, match="no device cuda:2"):
        choose_device("cuda:2")
    found = [precision(torch.device(each), torch.bfloat16) for each in ("cpu", "mps", "cuda")]
    assert found == [torch.float32, torch.bfloat16, torch.bfloat16]
    assert precision(torch.device("cuda"), torch.float32) == torch.float16
    pretend_gpus(monkeypatch, (6, 1), (8, 6))
    assert str(choose_device("auto")) == "cuda:1"


@pytest.mark.parametrize(
    ("cuda", "driver", "cards", "variables", "said"),
    [
        ("13.0", "580.65", [(9, 0)], {}, "cuda (H100)."),
        (None, "580.65", [], {}, "built without CUDA"),
        ("13.0", "535.104.05", [], {}, "its driver is 535.104.05"),
        ("13.0", "580.65", [(7, 0)], {}, "too old"),
        ("13.0", None, [], {}, "driver does not answer"),
        ("13.0", "580.65", [], {"CUDA_VISIBLE_DEVICES": ""}, "CUDA_VISIBLE_DEVICES is ''"),
        ("13.0", "580.65", [(9, 0)], {"STUMPER_DEVICE": "cpu"}, "STUMPER_DEVICE is cpu"),
        ("13.0", "535.1", [], {"STUMPER_DEVICE": "cuda"}, "none: torch finds no device cuda"),
    ],
)
def test_an_unused_gpu_is_explained(monkeypatch, tmp_path, cuda, driver, cards, variables, said):
    monkeypatch.setattr(device_report, "_PCI_DEVICES", tmp_path)
    for name, value in {"PATH": str(tmp_path), "STUMPER_DEVICE": "", **variables}.items():
        monkeypatch.setenv(name, value)
    assert "GPU" not in device_report.report()["detail"]
    (slot := tmp_path / "0000:01:00.0").mkdir()
    (slot / "vendor").write_text("0x10de\n")
    (slot / "class").write_text("0x030200\n")
    (program := tmp_path / "nvidia-smi").write_text(
        f"#!/bin/sh\n{f'echo A card, {driver}' if driver else 'exit 9'}"
    )
    program.chmod(0o755)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    if cards:
        pretend_gpus(monkeypatch, *cards)
    found = device_report.report()
    assert said in found["detail"]
    assert ("is unused" in found["detail"], found["ok"]) == ("H100" not in said, "none" not in said)


def test_nobody_works_in_another_threads_default_type(monkeypatch, runner, tiny_blip, tiny_smolvlm, tmp_path):
    """Two pools load in half precision while the runner answers, and a masked model's thread scores."""
    turns.begin()
    model, seen, loads = Loader("cpu")(tiny_blip).model, set(), []
    answer, looker = model.answer, tiny_models.siglip(tmp_path / "siglip")
    monkeypatch.setattr(model, "answer", lambda *asked: seen.add(torch.get_default_dtype()) or answer(*asked))

    def load_looker():
        return Looker(looker, CPU)._loaded

    monkeypatch.setattr(Looker, "_dtype", lambda self, config: torch.float16)
    with ThreadPoolExecutor(2) as threads:
        for _ in range(4):
            loads += [
                threads.submit(pretrained.stock, tiny_smolvlm, CPU, torch.bfloat16),
                threads.submit(load_looker),
            ]
        while not all(load.done() for load in loads):
            runner.ask(model, noise(0), "What?").result()
    assert all(load.result() for load in loads)
    assert seen | {torch.get_default_dtype()} == {torch.float32}


def test_a_download_holds_nobody_up(monkeypatch, tiny_blip):
    def take_a_turn():
        with turns.turn():
            return True

    turns.begin()
    with ThreadPoolExecutor(1) as other:
        monkeypatch.setattr(loading, "download", lambda *model: other.submit(take_a_turn).result(30))
        with turns.turn():
            pretrained._stock(tiny_blip, CPU, None, {"local_files_only": False})
            waiting = other.submit(take_a_turn)
            time.sleep(0.1)
            assert not waiting.done()
        assert waiting.result(30)


def test_a_retrained_version_keeps_all_that_it_has_learnt(monkeypatch, tiny_smolvlm, tmp_path):
    monkeypatch.setattr(pretrained, "precision", lambda device, stored: torch.bfloat16)
    monkeypatch.setattr(pretrained, "family_of", lambda config: lambda network, processor: network)
    network, _ = pretrained.stock(tiny_smolvlm, CPU, torch.float32)
    name, base = next(
        (name, each.clone()) for name, each in network.named_parameters() if "q_proj.weight" in name
    )
    adapted = peft.get_peft_model(network, peft.LoraConfig(target_modules=[name.removesuffix(".weight")]))
    for key, weight in adapted.named_parameters():
        if "lora_B" in key:
            torch.nn.init.normal_(weight, std=1e-4)
    adapted.save_pretrained(tmp_path)
    down, up = (weight for _, weight in sorted(load_file(tmp_path / "adapter_model.safetensors").items()))
    merged = pretrained.load_version(tmp_path, {"base_model": tiny_smolvlm, "base_version": ""}, CPU)
    assert (merged.get_parameter(name) - base - up @ down).norm() < 0.001 * (up @ down).norm()


def test_a_model_with_no_safetensors_asks_the_hub_for_nothing(tiny_blip, tmp_path):
    tiny_models.as_downloaded(tiny_blip, "tiny/pickled", tmp_path)
    next(tmp_path.rglob("model.safetensors")).unlink()
    script = """
import sys, torch
from stumper_backend.models import pretrained
from transformers import modeling_utils
from transformers.integrations import hub_kernels
modeling_utils.auto_conversion = lambda *given, **named: sys.exit("it asked for a pull request")
try:
    pretrained._stock("tiny/pickled", torch.device("cpu"), None, {"local_files_only": True})
except OSError:
    print(int(hub_kernels._kernels_enabled()))
"""
    variables = environment(HF_HUB_CACHE=tmp_path, HF_ENDPOINT="http://127.0.0.1:1")
    for name in ("DISABLE_SAFETENSORS_CONVERSION", "USE_HUB_KERNELS", "HF_HUB_OFFLINE"):
        variables.pop(name, None)
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert done.stdout == "0\n", done.stderr


def test_two_encoders_that_download_at_once_do_not_wait_for_each_other(monkeypatch, tmp_path):
    def load(looker):
        with turns.turn():
            return looker._loaded

    def slow_download(looker, options):
        with turns.standing_aside():
            time.sleep(0.1)

    turns.begin()
    monkeypatch.setattr(Looker, "_network", slow_download)
    first, second = (Looker(tiny_models.siglip(tmp_path / name), CPU) for name in "ab")
    threads = [threading.Thread(target=load, args=[each], daemon=True) for each in (first, second, first)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(30)
    assert not [thread for thread in threads if thread.is_alive()]
