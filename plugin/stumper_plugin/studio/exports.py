"""Label Studio's own exports of a study's projects."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, cast

from data_export.api import ExportAPI, ExportDownloadAPI
from data_export.models import ConvertedFormat, Export
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from stumper._core.formats.csv_files import as_text
from stumper_plugin.models import Stage

# Its converter quotes every cell that is text, in CSV and TSV alike.
_CELL = re.compile(r'"((?:[^"]++|"")*+)"')


class TextStaysText(MiddlewareMixin):
    """Keeps a spreadsheet from running an annotator's answer as a formula."""

    def process_view(self, request: Any, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> None:
        is_export = getattr(view, "cls", None) in (ExportAPI, ExportDownloadAPI)
        if is_export and Stage.objects.filter(project_id=kwargs["pk"]).exists():
            request.exports_a_study = True
            # A part could begin inside a cell.
            request.META.pop("HTTP_RANGE", None)

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        if not (
            hasattr(request, "exports_a_study") and response.get("filename", "").endswith((".csv", ".tsv"))
        ):
            return response
        table = _CELL.sub(lambda cell: f'"{as_text(cell[1])}"', response.getvalue().decode())
        safe = HttpResponse(table, headers=response.headers)
        safe["Content-Length"] = len(safe.content)
        return safe


def delete_all(project_ids: list[int]) -> None:
    """Its snapshots, and the copy that it keeps of every download."""
    folder = Path(cast(Any, settings).EXPORT_DIR)
    files = [path for project in project_ids for path in folder.glob(f"project-{project}-at-*")]
    snapshots = Export.objects.filter(project__in=project_ids)
    for stored in (*snapshots, *ConvertedFormat.objects.filter(export__in=snapshots)):
        files += [Path(stored.file.path)] if stored.file else []
    snapshots.delete()
    for path in files:
        transaction.on_commit(partial(path.unlink, missing_ok=True))
