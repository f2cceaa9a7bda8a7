"""Mirrors items and votes as Label Studio's tasks and annotations, for its Data Manager and export.

Rows are inserted directly: the stock `save` recounts a whole project under one lock.
"""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import Count, Max, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone
from projects.models import Project
from tasks.models import Annotation, AnnotationDraft, Prediction, Task

from stumper_plugin import direct
from stumper_plugin.models import Study
from stumper_plugin.studio import exports


def create_project(
    study: Study, stage: str, description: str, label_config: str, predicted: bool, manager: Any
) -> int:
    room = Project._meta.get_field("title").max_length - len(f": {stage}")
    project = Project.objects.create(
        title=f"{study.name[:room]}: {stage}",
        description=description,
        label_config=label_config,
        created_by=manager,
        organization_id=study.organization_id,
        show_collab_predictions=predicted,
    )
    # Made on first access, which two Data Manager requests would otherwise race for.
    project.summary.save()
    return int(project.pk)


def delete_project(project_id: int) -> None:
    """With the exports that Label Studio has made of it."""
    exports.delete_all([project_id])
    _delete_with_dependents(Annotation.objects.filter(project=project_id))
    _delete_with_dependents(Task.objects.filter(project=project_id))
    Project.all_objects.filter(pk=project_id).delete()


def _delete_with_dependents(rows: Any) -> None:
    """Django's own `delete` would load each of a million rows."""
    for relation in rows.model._meta.related_objects:
        others = relation.related_model._base_manager.filter(
            **{f"{relation.field.name}__in": rows.values("pk")}
        )
        others._raw_delete(others.db)
    rows._raw_delete(rows.db)


def set_label_config(project_id: int, label_config: str) -> None:
    """Label Studio parses it again when it is next needed."""
    stale = Project.objects.filter(pk=project_id).exclude(label_config=label_config)
    stale.update(label_config=label_config, parsed_label_config=None)


def create_task(project_id: int, data: dict[str, Any], overlap: int) -> int:
    last = Task.objects.filter(project_id=project_id).aggregate(last=Max("inner_id"))["last"] or 0
    [task] = Task.objects.bulk_create(
        [Task(project_id=project_id, data=data, overlap=overlap, inner_id=last + 1)]
    )
    return int(task.pk)


def delete_task(task_id: int) -> None:
    Task.delete_tasks_without_signals_from_task_ids([task_id])


def mark_labeled(task_ids: Iterable[int], labeled: bool) -> None:
    Task.objects.filter(pk__in=task_ids).update(is_labeled=labeled)


def create_annotation(
    project_id: int, task_id: int, user_id: int, result: list[dict[str, Any]], seconds: float
) -> int | None:
    """Returns nothing if a manager has deleted the task."""
    if not direct.run(
        "UPDATE task SET total_annotations = total_annotations + 1, updated_at = %s "
        "WHERE id = %s AND project_id = %s RETURNING id",
        [connection.ops.adapt_datetimefield_value(timezone.now()), task_id, project_id],
    ):
        return None
    annotation = Annotation(
        project_id=project_id,
        task_id=task_id,
        completed_by_id=user_id,
        updated_by_id=user_id,
        result=result,
        result_count=len(result),
        lead_time=seconds,
    )
    return int(direct.insert(annotation).pk)


def set_result(annotation_id: int | None, result: list[dict[str, Any]]) -> None:
    if annotation_id is not None:
        direct.change(Annotation(pk=annotation_id), result=result, result_count=len(result))


def set_prediction(project_id: int, task_id: int, prediction: dict[str, Any]) -> None:
    """It replaces any earlier one. Does nothing if a manager has deleted the task."""
    earlier = Prediction.objects.filter(task_id=task_id)
    earlier._raw_delete(earlier.db)
    if Task.objects.filter(pk=task_id, project_id=project_id).update(total_predictions=1):
        Prediction.objects.bulk_create([Prediction(project_id=project_id, task_id=task_id, **prediction)])
        Project.objects.filter(pk=project_id).update(model_version=prediction["model_version"])


def unused_task_id(project_id: int) -> int:
    """An id like any task's. Neither database gives one out twice."""
    delete_task(task_id := create_task(project_id, {}, overlap=1))
    return task_id


def set_task_data(task_id: int, data: dict[str, Any]) -> None:
    Task.objects.filter(pk=task_id).update(data=data)


def set_skipped(annotation_ids: list[int], skipped: bool) -> None:
    """Label Studio neither counts a skipped annotation nor puts it in a table."""
    changing = Annotation.objects.filter(pk__in=annotation_ids).exclude(was_cancelled=skipped)
    task_ids = list(changing.values_list("task", flat=True))
    changing.update(was_cancelled=skipped)
    _count_annotations(task_ids)


def _count_annotations(task_ids: list[int]) -> None:
    def count(skipped: bool) -> Coalesce:
        own = Annotation.objects.filter(task=OuterRef("pk"), was_cancelled=skipped).order_by().values("task")
        return Coalesce(Subquery(own.annotate(count=Count("pk")).values("count")), 0)

    for start in range(0, len(task_ids), 500):
        tasks = Task.objects.filter(pk__in=task_ids[start : start + 500])
        tasks.update(total_annotations=count(False), cancelled_annotations=count(True))


def erase_annotations(user_id: int, project_ids: list[int]) -> None:
    """Any draft or export may hold a copy. A draft is a manager's, who could never have submitted it."""
    exports.delete_all(project_ids)
    _delete_with_dependents(AnnotationDraft.objects.filter(task__project__in=project_ids))
    own = Annotation.objects.filter(completed_by_id=user_id)
    task_ids = list(own.values_list("task", flat=True))
    _delete_with_dependents(own)
    _count_annotations(task_ids)
