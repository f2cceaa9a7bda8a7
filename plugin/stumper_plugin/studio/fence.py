"""Keeps a request away from the studies' rows in Label Studio's tables.

Label Studio Community finds a row by its id for any account, in dozens of views. So the check is not in
the views, but where Django makes an object of a row.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models.signals import post_init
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
def around_studies() -> Iterator[None]:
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


def _check_folder(instance: Any, **_: object) -> None:
    """A storage of local files would serve the home's media, database and secrets."""
    if _closed_projects.get() is None or not instance.path:
        return
    folder, home = Path(instance.path.strip().replace("\\", "/")).resolve(), Home.from_environment()
    exports = home.label_studio / "export", home.label_studio / "media" / "export"
    for own in map(Path.resolve, (home.path, home.database, home.label_studio / ".env", *exports)):
        if own.is_relative_to(folder) or folder.is_relative_to(own):
            raise PermissionDenied("This storage's folder holds Stumper's data, so choose another.")


for _table in _PROJECT_COLUMNS | _TASK_COLUMNS:
    post_init.connect(_check_row, _table)
for _table in (LocalFilesImportStorage, LocalFilesExportStorage):
    post_init.connect(_check_folder, _table)
