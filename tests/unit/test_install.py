"""`./run` chooses its Python, and passes pip's settings on."""

import os
import subprocess
import sys
import tomllib

import pytest

from scripts import install
from tests.helpers import ROOT


def python_that_says(folder, name, version):
    pretend = f"import sys; sys.version_info = {version}; exec(sys.argv[2])"
    (path := folder / name).write_text(f"#!{sys.executable}\n{pretend}\n")
    path.chmod(0o755)
    return str(path)


def test_a_python_that_is_too_new_or_too_old_is_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for version in ((3, 14), (3, 10)):
        monkeypatch.setattr(sys, "executable", python_that_says(tmp_path, "python3", version))
        with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.13"):
            install.find_python()
        monkeypatch.undo()
        monkeypatch.setenv("PATH", str(tmp_path))
    python_that_says(tmp_path, "python3.12", (3, 12))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
    assert install.find_python() == "python3.12"


@pytest.mark.slow
def test_a_venv_of_such_a_python_is_made_anew_and_a_failure_leaves_no_stamp(monkeypatch, tmp_path):
    for name in ("pyproject.toml", "constraints.txt"):
        (tmp_path / name).touch()
    (programs := tmp_path / ".venv/bin").mkdir(parents=True)
    python_that_says(programs, "python", (3, 14))
    places = {"ROOT": tmp_path, "VENV": programs.parent, "BIN": programs, "LOG": programs.parent / "log"}
    for name, place in places.items():
        monkeypatch.setattr(install, name, place)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    with pytest.raises(SystemExit, match=r"(?s)The install failed.*No matching distribution found for uv"):
        install.ensure(["served"])
    assert install.works(str(programs / "python"))
    assert not list(programs.parent.glob("installed-*"))


def test_the_package_allows_the_same_pythons():
    allowed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"]
    assert allowed == f">={install.PYTHONS[0]},<3.{int(install.PYTHONS[-1][2:]) + 1}"


def test_uv_gets_pips_mirrors(monkeypatch, tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = http://127.0.0.1:1/a\nfind-links =\n /b\n /c\n")
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(install, "BIN", ROOT.joinpath(sys.executable).parent)
    listing = subprocess.check_output
    own = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "PIP_INDEX_URL": "http://127.0.0.1:1/d"}
    monkeypatch.setattr(subprocess, "check_output", lambda command: listing(command, env=own))
    variables = install.variables_for_uv()
    assert (variables["UV_DEFAULT_INDEX"], variables["UV_FIND_LINKS"]) == ("http://127.0.0.1:1/d", "/b,/c")


@pytest.mark.parametrize(
    ("machine", "release", "extra"),
    [("arm64", "14.1", "all"), ("arm64", "13.6", "server"), ("x86_64", "15", "server")],
)
def test_a_mac_with_no_build_of_torch_gets_the_rest(monkeypatch, machine, release, extra):
    monkeypatch.delenv("STUMPER_EXTRA", raising=False)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("platform.mac_ver", lambda: (release,))
    assert install.wanted_extra() == extra
