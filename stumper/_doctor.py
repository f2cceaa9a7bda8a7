from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec

from stumper._errors import StumperError
from stumper._label_studio import check_version
from stumper._sdk.client import Stumper

_EXTRAS = {"server": "label_studio", "models": "transformers"}


def examine() -> Iterator[tuple[str, bool, str]]:
    """Each part's name, whether it is well, and a detail."""
    extras = [extra for extra, module in _EXTRAS.items() if find_spec(module)]
    yield "Stumper", True, f"{version('stumper')}, with the extras: {', '.join(extras) or 'none'}"
    if "server" in extras:
        try:
            check_version()
            yield "Label Studio", True, version("label-studio")
        except StumperError as error:
            yield "Label Studio", False, str(error)
    try:
        client = Stumper()
        found = client._api.get("health/")
        yield "Server", True, client._api.url
        yield from found
        for study in client.studies():
            failures = study._api.get(study._path + "failures/")
            yield from ((study.name, False, failure) for failure in failures)
    except StumperError as error:
        yield "Server", False, str(error)
