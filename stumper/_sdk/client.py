import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stumper._api.connection import Connection
from stumper._api.studies import CREATE, EXAMPLE_IMAGES, STUDIES
from stumper._core.errors import InputError, ServerError
from stumper._core.formats.image_files import read_file
from stumper._core.home import Home, read_private
from stumper._kinds.registry import parse_settings
from stumper._sdk.managers import Managers
from stumper._sdk.study import Study
from stumper._sdk.study_file import read_study_file

if TYPE_CHECKING:
    from label_studio_sdk import LabelStudio


class Stumper:
    """A manager's connection to a server.

    With no arguments it reads LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY, and otherwise uses the server that
    `stumper up` runs in STUMPER_HOME.
    """

    def __init__(self, base_url: str | None = None, api_key: str | None = None) -> None:
        home = Home.from_environment()
        local = read_private(home.manager)
        url = (base_url or os.environ.get("LABEL_STUDIO_URL") or local.get("url") or "").strip().rstrip("/")
        if not url:
            raise ServerError(
                f"no server has left its login in {home.path}; start or restart one with `stumper up`, "
                "or set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY"
            )
        # The home's token is never sent to another server.
        key = (
            api_key or os.environ.get("LABEL_STUDIO_API_KEY") or (url == local.get("url") and local["token"])
        )
        if not key:
            raise InputError(f"set LABEL_STUDIO_API_KEY to a personal access token for {url}")
        self._connection = Connection(url, key)
        # By API key, which `managers.new_token` changes.
        self._own_clients: dict[str, LabelStudio] = {}

    @property
    def label_studio(self) -> "LabelStudio":
        """Label Studio's own client, for the same server."""
        from label_studio_sdk import LabelStudio

        if (key := self._connection.api_key) not in self._own_clients:
            self._own_clients = {key: LabelStudio(base_url=self._connection.url, api_key=key)}
        return self._own_clients[key]

    @property
    def managers(self) -> Managers:
        return Managers(self._connection)

    def create(self, definition: str | os.PathLike[str] | Mapping[str, Any]) -> Study:
        """Defines a study from a study file or its settings, once its models have loaded. Safe to repeat."""
        if isinstance(definition, Mapping):
            settings = parse_settings(definition)
            settings.anchor_paths(Path())
        else:
            settings = read_study_file(Path(definition))
        settings.warn_of_leaving()
        for example in settings.examples:
            if example.needs_upload:
                example.image = self._store_picture(Path(example.image or ""))
        while CREATE.call(self._connection, settings.model_dump(exclude_unset=True))["loading"]:
            time.sleep(0.5)
        return self.study(settings.name)

    def _store_picture(self, path: Path) -> str:
        try:
            return str(
                self._connection.send("POST", EXAMPLE_IMAGES, content=read_file(path)).json()["file_name"]
            )
        except InputError as error:
            raise InputError(f"the example's picture {path}: {error}") from None

    def study(self, name: str) -> Study:
        return Study(self._connection, name)

    def studies(self) -> list[Study]:
        return [self.study(name) for name in STUDIES.call(self._connection)]
