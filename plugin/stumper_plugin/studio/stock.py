"""Loads Label Studio's own Django settings, with every outbound call turned off."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import environ
import label_studio

from stumper._core.credentials import required_secret, secret, service_url
from stumper._core.home import Home
from stumper._core.label_studio_version import check_version

_ALWAYS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    # Label Studio also reads these without its prefix, where they may mean something else.
    "CI": "false",
    "DEBUG": "false",
}
# An adopted Label Studio keeps these as its owners have set them, since its projects may rely on them.
_CLOSED = {
    "LOCAL_FILES_SERVING_ENABLED": "false",
    "CORS_ALLOW_ALL_ORIGINS": "false",
    "HOST": "",
}


def load(settings: dict[str, Any]) -> None:
    """Fills the globals of a settings module."""
    check_version()
    home = Home.from_environment()
    switches = {"BASE_DATA_DIR": str(home.label_studio), **_ALWAYS, **({} if home.has_adopted else _CLOSED)}
    os.environ.update({f"LABEL_STUDIO_{name}": value for name, value in switches.items()})
    # It would take a key that starts with $ for a variable's name, and make up another in each process.
    os.environ["SECRET_KEY"] = "replaced below"
    # Inside any git checkout it takes that for its own, and rewrites its version file during a request.
    # Requests at the same moment then read half a file, and fail.
    os.environ["GIT_DIR"] = os.devnull
    os.environ["XDG_CONFIG_HOME"] = str(home.label_studio)

    # Its apps import each other as top-level packages, and its second settings module reads the first through
    # Django while it loads, so the first must be in place by then.
    sys.path.insert(0, str(Path(label_studio.__file__).parent))
    for module in ("core.settings.base", "core.settings.label_studio"):
        settings.update(
            {name: value for name, value in vars(import_module(module)).items() if name.isupper()}
        )

    if url := service_url(secret("STUMPER_DATABASE_URL"), "the database's URL"):
        database = {**environ.Env.db_url_config(url), "ENGINE": "django.db.backends.postgresql"}
    else:
        options = {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"}
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home.database), "OPTIONS": options}
    settings.update(
        SECRET_KEY=required_secret("STUMPER_SECRET_KEY"),
        DJANGO_DB="postgresql" if url else "sqlite",
        DATABASES={"default": {**database, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}},
        # Label Studio queues nothing, but on import it pings whichever Redis is named here.
        RQ_QUEUES={"default": {"URL": f"unix://{os.devnull}"}},
        # Cookies ignore ports, so the stock name would log people out of another Label Studio on this host.
        SESSION_COOKIE_NAME="stumper_session",
    )
