"""What `status` says of a multimodal study."""

from collections import Counter
from statistics import mode

from stumper._api.studies import Status
from stumper._kinds.clips.stored_forests import version_of
from stumper._kinds.multimodal.api import MultimodalStatus, ScorerVersions
from stumper._kinds.multimodal.rules.keeping import OUTCOMES
from stumper_plugin import backend
from stumper_plugin.clips import group_status, groups
from stumper_plugin.models import Slot, Study
from stumper_plugin.multimodal import records, scenes
from stumper_plugin.multimodal.models import SourceLink
from stumper_plugin.multimodal.scorer import Scorer, stops_writing
from stumper_plugin.multimodal.study import WRITE, settings_of, written_in
from stumper_plugin.work.items import shut_out
from stumper_plugin.work.rounds import current_round


def people_needed(study: Study) -> dict[str, int]:
    return groups.people_needed(study) | ({WRITE: 1} if _lacks_a_writer(study) else {})


def versions_of(scorer: Scorer) -> ScorerVersions:
    return {
        "model": scorer.run.version if scorer.run else None,
        "forests": version_of(forests.digest) if (forests := scorer.forests) else None,
    }


def overview(study: Study, shared: Status) -> MultimodalStatus:
    # In the order in which work passes from one to the next, so that it is never seen in neither.
    source_link, cuts_due = SourceLink.objects.get(study=study), scenes.awaited(study).count()
    scorer, counts = (
        Scorer.of(source_link.source),
        Counter(written_in(study).values_list("qualifying", "outcome")),
    )
    causes = Counter(
        f"no {name}: {why}"
        for missing in scenes.without_media(study).values_list("instance__missing", flat=True)
        for name, why in list(missing.items())[:1]
    )
    status: MultimodalStatus = {
        **shared,
        "source": source_link.source.name,
        **versions_of(scorer),
        "updating": source_link.due,
        "cuts_due": cuts_due,
        "scenes_lacking": source_link.lacking,
        "scenes_passed_over": dict(causes.most_common(5)),
        "to_write": settings_of(study).to_write,
        "questions": {name: counts[False, name] for name in OUTCOMES},
        "to_qualify": {name: counts[True, name] for name in OUTCOMES},
        "groups": group_status.counts(study),
        "thresholds": group_status.thresholds(study, list(records.counted(study).defer("parts"))),
        "people_needed": groups.people_needed(study),
    }
    warnings = group_status.warnings(study, status) + _warnings(study, status)
    if current_round(study):
        warnings += backend.model_warnings({scorer.name: "masked model"})
        if why := stops_writing(study):
            warnings.append(f"Writing has stopped: {why}.")
    if _lacks_a_writer(study):
        status["people_needed"][WRITE] = 1
        warnings.append("Scenes are open that no writer can take. Use `stumper invite --role write`.")
    return {**status, "warnings": warnings}


def _warnings(study: Study, status: MultimodalStatus) -> list[str]:
    said, source = [], status["source"]
    if status["scenes_lacking"]:
        said.append(
            f"{source} has scenes for {status['scenes_lacking']} questions fewer than are wanted. "
            "A scene needs a gold answer and every modality. Send it more with `stumper add` or "
            "`stumper extend`, and run `stumper create` again."
        )
    options, theirs = settings_of(study).options, study.scenes.values_list("instance__options", flat=True)
    if (usual := mode(map(len, theirs[:100] or [range(options)]))) != options:
        said.append(
            f"The questions of {source} have {usual} options, and the new ones {options}. That "
            "misleads the forests, and the report's comparison. A new study could set `options` to match."
        )
    if (target := settings_of(study).target) and target > status["to_write"]:
        said.append(f"The target is {target}, but `to_write` allows only {status['to_write']} questions.")
    if not status["forests"] and current_round(study):
        said.append(f"{source} has no forests for its own model, so writers get the model's opinion alone.")
    return said


def _lacks_a_writer(study: Study) -> bool:
    """One who waits for their qualifying questions still counts."""
    open_slots = study.stage_named(WRITE).slots.filter(state=Slot.State.OPEN)
    left = dict(open_slots.values_list("item", "item__scene__instance__clip"))
    for writer in study.available_people().filter(role=WRITE).iterator():
        if left:
            met = set(writer.meetings.exclude(stage__name=WRITE).values_list("clip", flat=True))
            shut = set(shut_out(writer).values_list("item", flat=True))
            left = {item: clip for item, clip in left.items() if item in shut or clip in met}
    return bool(left)
