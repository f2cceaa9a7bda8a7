"""What people are told, by version, and a manager's preview of their pages."""

import pytest

from stumper import InputError
from tests.helpers import load, picture
from tests.studies import routes
from tests.studies.paid import verify_all
from tests.studies.people import change, exported, people, refused, stump
from tests.studies.viewers import tables, viewers, vote


def told(task):
    return task["stumper"].get("instructions")


def test_people_get_each_version_once_and_each_answer_records_the_one_that_it_saw(
    server, new_study, tmp_path
):
    study = new_study(server, 3, writers=1, verifiers=1, instructions={"write": "Ask about **birds**."})
    [writer], [verifier] = people(study, 1, "write"), people(study, 1, "verify")
    assert "<strong>birds</strong>" in told(writer.next_task())["html"]
    assert told(writer.next_task())["is_own"], "a reload shows them again"
    stump(study, writer, "First?")
    held = writer.next_task()
    assert told(held) is None

    study = change(server, study, instructions={"write": "Ask about nests."}, lease_minutes=9)
    change(server, study, lease_minutes=8)
    writer.answer(held, "a kite", "yes", attempt=writer.ask(held, "Second?")["attempts"][-1]["number"])
    assert told(writer.next_task())["have_changed"]
    stump(study, writer, "Third?")
    usual = told(verifier.next_task())
    assert ("Good:" in usual["html"], "Bad:" in usual["html"], usual["is_own"]) == (True, True, False)
    verify_all(study, verifier)

    rows = exported(study, tmp_path / "out")
    assert sorted(
        (row["question"], *(one["instructions_version"] for one in row["answers"])) for row in rows
    ) == [
        ("First?", 1, 1),
        ("Second?", 1, 1),
        ("Third?", 2, 1),
    ]
    versions = [
        (one["version"], one["text"]) for one in load(tmp_path / "out/instructions.json") if one["text"]
    ]
    assert versions == [(1, "Ask about **birds**."), (2, "Ask about nests.")]


def test_markup_runs_no_script_and_loads_nothing(server, new_study):
    text = "<script>a()</script> <img src=x onerror=b()> [c](javascript:c()) ![d](//elsewhere.invalid/d.png)"
    example = {"stage": "write", "good": "no", "question": "<b onclick=e()>", "why": "{{7*7}}"}
    study = new_study(server, instructions=text, examples=[example])
    html = told(people(study, 1)[0].next_task())["html"]
    assert not [tag for tag in ("<script", "<img", 'href="javascript', "<b onclick", "49") if tag in html]
    assert "&lt;script&gt;a()" in html


def test_an_examples_picture_comes_from_the_study_file_and_reaches_only_its_stage(
    server, modality_study, tmp_path
):
    study = modality_study(server, 1, rehearsal=True, modalities=["image", "text"], votes=1)
    (folder := tmp_path / "files").mkdir()
    picture(1).save(folder / "gut\u00e9.png")
    (folder / "study.yaml").write_text(
        f"name: {study.name}\nkind: modality\nrehearsal: yes\nmodalities: image, "
        "text\nvotes: 1\nfully_voted: 0\n"
        "examples:\n  - {stage: look, good: yes, image: gut\u00e9.png, answer: 2}\n",
        encoding="utf-8",
    )
    assert server.cli("create", folder / "study.yaml").returncode == 0
    study = server.client.create(server.client.study(study.name).settings)
    address = f"/stumper/examples/{study.settings['examples'][0]['image']}?width=640&height=480"
    [looker], [reader] = viewers(study, 1, "look"), viewers(study, 1, "read")
    assert address.partition("?")[0] in told(looker.next_task())["html"]
    reader.next_task()
    assert [one.http.get(address).status_code for one in (looker, reader)] == [200, 403]
    with refused(403, "forbidden"):
        reader._post(f"/api/projects/{looker.project}/instructions", {})
    vote(study, looker, "right"), vote(study, reader, "right")
    assert [row["instructions_version"] for row in tables(study, tmp_path / "out")["votes"]] == ["2", "1"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"instructions": {"writing": "Hello"}}, "write, verify, types or other, and not for 'writing'"),
        ({"examples": [{"stage": "write", "good": True, "image": "lost.png"}]}, "lost.png: No such file"),
        ({"examples": [{"stage": "write", "good": True}]}, "give the example an image"),
        ({"instructions": "a" * 20_001}, "at most 20000 characters"),
    ],
)
def test_bad_instructions_name_their_cause(server, new_study, settings, cause):
    with pytest.raises(InputError, match=cause):
        new_study(server, 0, **settings)


def test_the_dashboard_changes_only_its_own_settings(server, new_study):
    study = new_study(server, 0, target=4, pay={"per_task": 0.1})
    routes.post(study, "settings/", {"settings": {"target": "", "budget": "12.5"}})
    assert [server.client.study(study.name).settings[name] for name in ("target", "budget")] == [None, 12.5]
    with pytest.raises(InputError, match="change seed in the study file"):
        routes.post(study, "settings/", {"settings": {"seed": 1}})


def test_a_preview_of_any_stage_stores_nothing_and_is_for_managers(server, new_study, writing_study):
    written = writing_study(server)
    studies = new_study(server), written, server.client.study(written.settings["source"])
    [annotator], manager = people(studies[0], 1), server.as_manager()
    before = server.everything()
    for preview in (preview for study in studies for preview in study.preview()):
        assert "A preview: nothing is stored" in manager.get(preview["link"]).text
        marked = {"X-Stumper-Preview": preview["link"].split("/")[4]}
        task = manager.post("/api/dm/actions?id=next_task", json={}, headers=marked).raise_for_status().json()
        assert task["stumper"]["stage"] == preview["stage"]
        sent = manager.post(f"/api/tasks/{task['id']}/annotations", json={"result": []}, headers=marked)
        assert sent.status_code == 200
    changed = set(set(server.everything().split("], [")) - set(before.split("], [")))
    assert all("manager@stumper.invalid" in table for table in changed), (
        "only the time of the manager's login"
    )
    assert annotator.http.post("/api/dm/actions?id=next_task", json={}, headers=marked).status_code == 403
