"""Prints every route of Label Studio and the plugin as a path, with {} for each parameter."""

import json
import re

import django
from django.urls import get_resolver
from django.utils.regex_helper import normalize


def routes(patterns, prefix=""):
    for pattern in patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, regex)
        else:
            for path, _ in normalize(regex):
                yield "/" + re.sub(r"%\(\w+\)s", "{}", path)


if __name__ == "__main__":
    django.setup()
    print(json.dumps(sorted(set(routes(get_resolver().url_patterns)))))
