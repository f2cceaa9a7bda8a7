"""Label Studio's Django settings, with the plugin added."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from stumper._core.credentials import required_secret, secret, service_url
from stumper_plugin.studio import stock

stock.load(globals())
_stock = dict(globals())

INSTALLED_APPS = [
    *_stock["INSTALLED_APPS"],
    "stumper_plugin",
    "stumper_plugin.crowd",
    "stumper_plugin.adversarial",
    "stumper_plugin.clips",
    "stumper_plugin.modality",
    "stumper_plugin.multimodal",
]
MIDDLEWARE = [
    *_stock["MIDDLEWARE"],
    "stumper_plugin.studio.protection.ProjectProtection",
    "stumper_plugin.studio.training_button.TrainingButton",
    "stumper_plugin.studio.exports.TextStaysText",
]
# It serves only analytics, and would hold each uploaded clip in memory.
MIDDLEWARE.remove("core.middleware.ContextLogMiddleware")
MIDDLEWARE.insert(
    MIDDLEWARE.index("django.middleware.security.SecurityMiddleware") + 1, "stumper_plugin.assets.StaticFiles"
)
MIDDLEWARE.insert(
    MIDDLEWARE.index("django.contrib.auth.middleware.AuthenticationMiddleware") + 1,
    "stumper_plugin.annotator.guard.Shortcut",
)
# After this one, the request's user is final.
MIDDLEWARE.insert(
    MIDDLEWARE.index("jwt_auth.middleware.JWTAuthenticationMiddleware") + 1,
    "stumper_plugin.annotator.guard.Guard",
)
MIDDLEWARE.insert(
    MIDDLEWARE.index("stumper_plugin.annotator.guard.Guard") + 1, "stumper_plugin.manager.access.Access"
)
TEMPLATES = [
    {**engine, "DIRS": [Path(__file__).with_name("templates"), *engine["DIRS"]]}
    for engine in _stock["TEMPLATES"]
]
ROOT_URLCONF = "stumper_plugin.urls"

STUMPER_BACKEND_URL = os.environ["STUMPER_BACKEND_URL"]
STUMPER_BACKEND_SECRET = required_secret("STUMPER_BACKEND_SECRET")
STUMPER_PUBLIC_URL = os.environ.get("STUMPER_PUBLIC_URL", "").rstrip("/")
STUMPER_REDIS_URL = service_url(secret("REDIS_URL"), "REDIS_URL")

if (_public := urlsplit(STUMPER_PUBLIC_URL)).scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    CSRF_TRUSTED_ORIGINS = [STUMPER_PUBLIC_URL, *_stock["CSRF_TRUSTED_ORIGINS"]]
    _more = os.environ.get("STUMPER_ALLOWED_HOSTS", "").replace(",", " ").split()
    ALLOWED_HOSTS = [_public.hostname, "localhost", "127.0.0.1", *_more]
