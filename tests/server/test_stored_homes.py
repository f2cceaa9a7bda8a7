"""The homes of later releases open whole. test_deployment.py takes the first one further."""

import tarfile

import pytest

from stumper import Stumper
from tests.helpers import load
from tests.server import stored
from tests.server.harness import Server
from tests.studies.browser import Browser
from tests.studies.rounds import FACTS


@pytest.mark.parametrize("home", stored.HOMES[1:], ids=lambda home: home.name)
def test_a_stored_home_opens_whole(home, tmp_path):
    with tarfile.open(home) as archive:
        archive.extractall(tmp_path, filter="data")
    facts, was = load(tmp_path / "facts.json"), stored.contents(tmp_path / "exports")
    with Server(tmp_path / "home", **stored.variables(tmp_path)) as server:
        colleague = Stumper(server.url, facts["colleague"])
        for study in colleague.studies():
            study.export(tmp_path / "again" / study.name)
        assert len(was) > 60
        assert stored.as_released(stored.contents(tmp_path / "again"), was) == was
        assert stored.as_released(colleague.study("steered").pay(), facts["pay"]) == facts["pay"]
        assert colleague.study("steered").status()["state"] == "paused"
        writer = Browser(server.url + facts["writer"])
        assert writer.ask(writer.next_task(), FACTS[0][0])["attempts"][0]["answers"] == [FACTS[0][1]]
        assert not server.errors()
