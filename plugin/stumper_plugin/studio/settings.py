"""Label Studio's Django settings, with the plugin added and every outbound call turned off."""

import os
import sys
from importlib import import_module
from pathlib import Path

import environ
import label_studio

from stumper._home import Home
from stumper._settings import KINDS

_home = Home.from_environment()
_switches = {
    "BASE_DATA_DIR": str(_home.path / "label-studio"),
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
    "LOCAL_FILES_SERVING_ENABLED": "false",
    "CORS_ALLOW_ALL_ORIGINS": "false",
    # Label Studio also reads these without its prefix, where they may mean something else.
    "CI": "false",
    "DEBUG": "false",
    "HOST": "",
}
os.environ.update({f"LABEL_STUDIO_{name}": value for name, value in _switches.items()})
os.environ["SECRET_KEY"] = os.environ["STUMPER_SECRET_KEY"]
# Inside any git checkout it takes that for its own, and rewrites its version file during a request. Requests
# at the same moment then read half a file, and fail.
os.environ["GIT_DIR"] = os.devnull
os.environ["XDG_CONFIG_HOME"] = _switches["BASE_DATA_DIR"]

# Its apps import each other as top-level packages, and its second settings module reads the first through
# Django while it loads, so the first must be in place by then.
sys.path.insert(0, str(Path(label_studio.__file__).parent))
for _module in ("core.settings.base", "core.settings.label_studio"):
    _stock = vars(import_module(_module))
    globals().update({name: value for name, value in _stock.items() if name.isupper()})

INSTALLED_APPS = [
    *_stock["INSTALLED_APPS"],
    "stumper_plugin",
    *(f"stumper_plugin.{app}" for app in ("crowd", *KINDS)),
]
MIDDLEWARE = [
    *_stock["MIDDLEWARE"],
    "stumper_plugin.studio.protection.ProjectProtection",
    "stumper_plugin.studio.training_button.TrainingButton",
]
# It serves only analytics, and would hold each uploaded clip in memory.
MIDDLEWARE.remove("core.middleware.ContextLogMiddleware")
# After this one, the request's user is final.
MIDDLEWARE.insert(
    MIDDLEWARE.index("jwt_auth.middleware.JWTAuthenticationMiddleware") + 1,
    "stumper_plugin.annotator.guard.Guard",
)
TEMPLATES = [
    {**each, "DIRS": [Path(__file__).with_name("templates"), *each["DIRS"]]} for each in _stock["TEMPLATES"]
]
ROOT_URLCONF = "stumper_plugin.studio.urls"
# Cookies ignore ports, so the stock name would log people out of another Label Studio on the same host.
SESSION_COOKIE_NAME = "stumper_session"
# Label Studio queues nothing, but on import it pings whichever Redis is named here.
RQ_QUEUES = {"default": {"URL": f"unix://{os.devnull}"}}

if _url := os.environ.get("STUMPER_DATABASE_URL"):
    DJANGO_DB = "postgresql"
    _database = {**environ.Env.db_url_config(_url), "ENGINE": "django.db.backends.postgresql"}
else:
    DJANGO_DB = "sqlite"
    _options = {"transaction_mode": "IMMEDIATE", "timeout": 60, "init_command": "PRAGMA journal_mode=WAL"}
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(_home.database), "OPTIONS": _options}
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}

STUMPER_BACKEND_URL = os.environ["STUMPER_BACKEND_URL"]
STUMPER_BACKEND_SECRET = os.environ["STUMPER_BACKEND_SECRET"]
STUMPER_PUBLIC_URL = os.environ.get("STUMPER_PUBLIC_URL", "")
STUMPER_REDIS_URL = os.environ.get("REDIS_URL", "")
