"""Secrets as people paste them, which no error may repeat."""

import sqlite3
from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stumper import InputError, Stumper
from stumper._core.credentials import secret, service_url
from stumper._core.home import Home
from stumper._ops import compose_secrets
from stumper._ops.launcher import homes
from stumper._ops.launcher.ports import free_port
from tests.helpers import cli

PASSWORDS = st.text("ab12/#?@:&[] +é", min_size=1)
PLACES = st.sampled_from(["db:5432/name", "[::1]/name?sslmode=require", "db/name?user=a@b", "db:6379", "db"])


@given(PASSWORDS, PLACES, st.booleans())
def test_a_password_is_read_whole_whether_or_not_it_is_escaped(password, place, escaped):
    url = service_url(
        f" postgresql://kim:{quote(password, safe='') if escaped else password}@{place}\n", "it"
    )
    assert (unquote(urlsplit(url).password), url.partition("@")[2]) == (password, place)
    assert service_url(url, "it") == url


@pytest.mark.parametrize(
    "url", ["", "postgresql://db/name", "postgresql://kim@db:5432/name", "unix:///run/r@1.sock"]
)
def test_a_url_with_no_password_stays_as_it_is(url):
    assert service_url(url, "it") == url


@pytest.mark.parametrize(
    ("url", "clean"),
    [
        ("postgresql://h:5432/db?user=u&password=p@ss", None),
        ("postgresql://u:pw@h/db?sslcert=/a/b&user=me@x", None),
        ("postgresql://u@server:p%2Fw@h/db", None),
        ("redis://pa#ss@h:6379/0", "redis://pa%23ss@h:6379/0"),
    ],
)
def test_other_uses_of_the_at_sign(url, clean):
    assert service_url(url, "it") == (clean or url)


def test_a_url_that_cannot_be_read_is_not_repeated():
    with pytest.raises(InputError, match="must look like") as caught:
        service_url("postgresql://kim:hunter22/name", "it")
    assert "hunter" not in str(caught.value)


def test_the_space_around_an_api_key_is_dropped():
    assert Stumper("http://127.0.0.1:1\n", " hunter22\r\n")._connection.api_key == "hunter22"


@pytest.mark.parametrize("key", ["hunter22\n", "hunter\n22", "hunter22é", "Bearer hunter22"])
def test_an_api_key_is_in_no_error(key):
    result = cli("status", LABEL_STUDIO_URL=f"http://127.0.0.1:{free_port()}", LABEL_STUDIO_API_KEY=key)
    assert result.stderr.startswith("Error: ")
    assert "hunter" not in result.stderr


def test_an_old_sqlite_is_refused_before_anything_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(InputError, match=r"needs 3\.35"):
        homes.keys_for(Home(tmp_path), None)
    assert not Home(tmp_path).database.exists()
    assert homes.keys_for(Home(tmp_path), "postgresql://db/name")["database_url"]


def test_composes_secrets_are_random_and_kept_and_given_ones_win(monkeypatch, tmp_path):
    names = ("STUMPER_SECRET_KEY", "STUMPER_BACKEND_SECRET", "POSTGRES_PASSWORD", "REDIS_PASSWORD")
    for name in (*names, "STUMPER_DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)

    def started(folder, **dot_env):
        with monkeypatch.context() as variables:
            for name, value in dot_env.items():
                variables.setenv(name, value)
            compose_secrets.write(tmp_path / folder, "postgres:5432", "redis:6379")
        monkeypatch.setenv("STUMPER_SECRETS", str(tmp_path / folder))
        return [secret(name) for name in names]

    first = started("a")
    assert len({*first, *started("b")}) == 8
    assert started("a", POSTGRES_PASSWORD="") == first
    assert started("a", POSTGRES_PASSWORD="a/b")[2] == "a/b"
    assert secret("STUMPER_DATABASE_URL") == "postgresql://stumper:a%2Fb@postgres:5432/stumper"
    assert started("a") == first
    # The database was made with the one that was given.
    assert started("c", POSTGRES_PASSWORD="old") == started("c")
    assert (tmp_path / "c/STUMPER_SECRET_KEY").stat().st_mode & 0o077 == 0
