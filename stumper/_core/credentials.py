"""Secrets as people give them. No error here repeats any part of one."""

import os
import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from stumper._core.errors import InputError

# A query after a database's name may hold an @ of its own.
_WITH_QUERY = re.compile(r"([\w+]+://(?:.*?@)??(?:\[[\w:]+\]|[\w.,%-]*)(?::\d+)?/[^@?#/]*)(\?\w+=.*)")
_WITH_PASSWORD = re.compile(r"([\w+]+://(?:[^:/]*:)?)(.*)(@[^@]*)")


def secret(name: str) -> str:
    """The variable, or else its file in the folder STUMPER_SECRETS, as docker-compose has them."""
    if (value := os.environ.get(name, "")) or not (folder := os.environ.get("STUMPER_SECRETS")):
        return value
    return Path(folder, name).read_text()


def required_secret(name: str) -> str:
    if name not in os.environ and "STUMPER_SECRETS" not in os.environ:
        raise InputError(f"{name} is not set")
    return secret(name)


def service_url(url: str, what: str) -> str:
    """A database's or Redis's URL. A bare /, # or ? would make part of its password a host or a port."""
    url, query = url.strip(), ""
    if parts := _WITH_QUERY.fullmatch(url):
        url, query = parts.groups()
    if not url.startswith("unix:") and (parts := _WITH_PASSWORD.fullmatch(url)):
        url = parts[1] + quote(parts[2], safe="%") + parts[3]
    try:
        _ = urlsplit(url).port
    except ValueError:
        raise InputError(f"{what} must look like scheme://user:password@host:port/name") from None
    return url + query


def api_key(given: str) -> str:
    """HTTP libraries quote a whole header when they refuse it."""
    if not re.fullmatch("[!-~]+", key := given.strip()):
        raise InputError("the API key holds a space, a line break or another character that no key has")
    return key
