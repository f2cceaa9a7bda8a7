import json
import subprocess
import sys

import psutil
import pytest

import stumper
from stumper._core.model_names import BLIP, FLAN_T5, SIGLIP, SMOLVLM, WHISPER
from tests.helpers import ROOT, environment, eventually, load, pictures
from tests.server.harness import COMMANDS, Server
from tests.studies.browser import Browser
from tests.studies.people import stump
from tests.tiny_models import as_downloaded

pytestmark = pytest.mark.release


def test_one_person_closes_the_demos_loop_and_ctrl_c_leaves_nothing(migrated_home, blip, smolvlm, tmp_path):
    photos = pictures(tmp_path / "photos", 1)
    with Server(migrated_home, "demo", "--images", str(photos), ready="Ctrl-C stops") as server:
        printed = server.output.read_text()
        assert server.login["password"] in printed
        person, listener = (Browser(word) for word in printed.split() if "/stumper/join/" in word)
        assert eventually(listener.next_task)["data"].keys() == {"question", "audio"}
        while task := listener.next_task():
            listener.skip(task)
        study = server.client.study("demo-1")
        stump(study, person, "Who took this?", "nobody knows")

        person.submit(eventually(person.next_task), flag={"choices": ["invalid"]})

        def verify_until_the_end():
            if task := person.next_task():
                person.answer(task, "2", "yes")
            return "The round is complete" in server.output.read_text()

        eventually(verify_until_the_end, seconds=180)
        assert "Confirmed: Who took this?" in server.output.read_text()
        eventually(lambda: "The clips are done" in server.output.read_text())
        assert server.output.read_text().count("Solved by") == 4
        assert all(server.processes(name) for name in COMMANDS)
        children = server.processes()
        assert server.stop() == 0
    assert psutil.wait_procs(children, timeout=5)[1] == []
    assert "Traceback" not in server.output.read_text()


def test_the_demo_starts_from_a_git_url(tiny_blip, tiny_smolvlm, tmp_path):
    for folder, name in ((tiny_blip, BLIP), (tiny_smolvlm, SMOLVLM)):
        as_downloaded(folder, name, tmp_path / "hub")
    pip = [sys.executable, "-m", "pip", "--quiet", "install", "--no-deps", "--target", tmp_path / "installed"]
    subprocess.run([*pip, f"git+{ROOT.as_uri()}"], check=True)
    variables = {"PYTHONPATH": tmp_path / "installed", "PYTHONSAFEPATH": 1, "HF_HUB_CACHE": tmp_path / "hub"}
    with Server(tmp_path / "home", "demo", ready="Ctrl-C stops", HF_HUB_OFFLINE=1, **variables) as server:
        links = [word for word in server.output.read_text().split() if "/stumper/join/" in word]
        assert all(eventually(Browser(link).next_task) for link in links)
        assert len(links) == 2


def test_the_simulated_demo_from_a_wheel_retrains_between_two_rounds_and_reports(
    migrated_home, tiny_blip, tiny_smolvlm, small_encoders, tmp_path
):
    # Small models stand in under the real names. The real ones take many minutes longer.
    encoders = zip(small_encoders.values(), (SIGLIP, FLAN_T5, WHISPER), strict=True)
    for folder, name in ((tiny_blip, BLIP), (tiny_smolvlm, SMOLVLM), *encoders):
        as_downloaded(folder, name, tmp_path / "hub")
    pip, installed = [sys.executable, "-m", "pip", "--quiet"], tmp_path / "installed"
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", installed, *tmp_path.glob("*.whl")], check=True)
    # The wheel's packages hide the checkout's, and there is no Redis on this PATH.
    only_the_wheel = {"PYTHONPATH": installed, "PATH": installed / "bin", "HF_HUB_OFFLINE": "1"}
    variables = environment(STUMPER_HOME=migrated_home, HF_HUB_CACHE=tmp_path / "hub", **only_the_wheel)
    command = [installed / "bin/stumper", "demo", "--simulate", "--out", tmp_path / "out", "--json"]
    result = subprocess.run(command, env=variables, cwd=tmp_path, capture_output=True, timeout=900)
    assert result.returncode == 0, result.stderr
    printed, export = json.loads(result.stdout), tmp_path / "out/adversarial"
    first, second = printed["rounds"]
    assert [first["finished"], second["finished"]] == [True, True]
    assert first["questions"]["val"]
    assert load(export / "manifest.json")["rounds"] == [first, second]
    assert len(list(export.glob("images/*"))) == 20
    retrained = [each for each in printed["versions"] if each["through_round"] == 1]
    assert [each["model"] for each in retrained] == [BLIP, SMOLVLM]
    live = {each["name"] for each in printed["versions"] if each["live"]}
    assert all(each["live"] != bool(each["objection"]) for each in retrained)
    files = export.glob("round2/*_questions.json")
    assert {row["model"] for path in files for row in load(path)["questions"]} == live
    page = (export / "report.html").read_text()
    assert all(each["name"] in page for each in retrained)

    folder = tmp_path / "out/modality"
    summary, counts = load(folder / "summary.json"), load(folder / "manifest.json")
    assert (counts["finished"], counts["instances"], counts["reviews"]) == (True, 48 + 6, 4 * 3)
    assert (summary["questions"], summary["simulated"], summary["not_yet"]) == (120, True, {})
    assert summary["version"] in (folder / "report.html").read_text()
    assert "5 single-modality models voting" in (folder / "tables/ablations.csv").read_text()
    again = stumper.modality_map(
        folder / "probabilities.jsonl", folder / "crowd_labels.csv", tmp_path / "map", ablations=False
    )
    assert (again["shares"], again["version"]) == (summary["shares"], summary["version"])
    assert (tmp_path / "map/labels.csv").read_bytes() == (folder / "labels.csv").read_bytes()

    assert (printed["multimodal"]["finished"], printed["multimodal"]["written"]) == (True, 4)
    assert summary["model"] in (tmp_path / "out/multimodal/report.html").read_text()
