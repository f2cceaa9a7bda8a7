"""Keeps a request away from the studies' rows in Label Studio's tables.

Label Studio Community finds a row by its id for any account, in dozens of views. So the check is not in
the views, but where Django makes an object of a row.
"""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, cast

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.db.models.signals import post_init
from django.http import HttpRequest
from io_storages.localfiles.models import LocalFilesExportStorage, LocalFilesImportStorage
from projects.models import Project
from tasks.models import Task

from stumper._core.home import Home
from stumper_plugin.models import Stage

_closed_projects: ContextVar[frozenset[int] | None] = ContextVar("closed_projects", default=None)
_REASON = "This belongs to a Stumper study, which only its managers can reach."
# The column in which each table names its project, or else its task.
_PROJECT_COLUMNS = {Project: "id"} | {
    relation.related_model: relation.field.attname
    for relation in Project._meta.related_objects
    if not relation.many_to_many
}
_TASK_COLUMNS = {
    relation.related_model: relation.field.attname
    for relation in Task._meta.related_objects
    if relation.related_model not in _PROJECT_COLUMNS
}


@contextmanager
def around_studies(request: HttpRequest) -> Iterator[None]:
    _check_local_file(request)
    before = _closed_projects.set(frozenset(Stage.objects.values_list("project_id", flat=True)))
    try:
        yield
    finally:
        _closed_projects.reset(before)


def _check_row(sender: type, instance: Any, **_: object) -> None:
    if not (closed := _closed_projects.get()):
        return
    if sender in _PROJECT_COLUMNS:
        project = getattr(instance, _PROJECT_COLUMNS[sender])
    else:
        task = Task.objects.filter(pk=getattr(instance, _TASK_COLUMNS[sender]))
        project = task.values_list("project", flat=True).first()
    if project in closed:
        raise PermissionDenied(_REASON)


def _check_storage(instance: Any, **_: object) -> None:
    if _closed_projects.get() is not None and instance.path:
        _check_path(Path(instance.path.strip().replace("\\", "/")))


def _check_local_file(request: HttpRequest) -> None:
    """Label Studio follows a link out of a storage's folder."""
    if request.path_info.startswith("/data/local-files") and (wanted := request.GET.get("d")):
        root = cast(Any, settings).LOCAL_FILES_DOCUMENT_ROOT
        _check_path(Path(root, posixpath.normpath(wanted).lstrip("/").replace("\0", "")))


def _check_path(path: Path) -> None:
    """Local files would otherwise include the home's media, database and secrets."""
    home, given = Home.from_environment(), path.resolve()
    closed = [home.path, home.database, Path("/proc"), Path(os.environ.get("STUMPER_SECRETS") or home.path)]
    closed += [home.label_studio / name for name in (".env", "export", "media/export")]
    if any(own.is_relative_to(given) or given.is_relative_to(own) for own in map(Path.resolve, closed)):
        raise PermissionDenied("This place holds Stumper's data, so choose another for local files.")


for _table in _PROJECT_COLUMNS | _TASK_COLUMNS:
    post_init.connect(_check_row, _table)
for _table in (LocalFilesImportStorage, LocalFilesExportStorage):
    post_init.connect(_check_storage, _table)
