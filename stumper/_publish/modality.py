"""A modality study's sampled questions, with the crowd's label for each modality."""

from collections.abc import Iterator

from stumper._publish.data import Column, Data, Row
from stumper._sdk.api import Api

PAPER = "Madvil, Bitton and Schwartz, *Read, Look or Listen?* (2023)"
_SPLITS = {"val": "validation"}
_COLUMNS = [
    Column("id", "string", "The question's id in its data set."),
    Column("clip", "string", "The clip's name. The study is split by clip."),
    Column("start", "float64", "Where the question's time span starts, in seconds."),
    Column("end", "float64", "Where it ends, or nothing for the clip's end."),
    Column("question", "string", "As in its data set."),
    Column("options", "string", "In the data set's order. Each annotator had them shuffled.", True),
    Column("answer", "int64", "The gold option, from 0, with any correction.", telling=True),
    Column("sample", "string", "random, sensitive or ood. Only the random ones stand for the data set."),
    Column("simulated", "bool", "Whether a simulated annotator voted on it."),
]
MEDIA = {
    "image": Column("frames", "image", "The strip of frames that lookers saw."),
    "text": Column("subtitles", "string", "The lines that readers saw.", True),
    "audio": Column("audio", "audio", "The MP3 that listeners heard."),
}


def read(api: Api, study: str, settings: Row, status: Row, media: bool) -> Data:
    groups = [each for each in status["groups"] if each["solvable"] + each["unsolvable"]]
    columns = _COLUMNS + [MEDIA[name] for name in settings["modalities"] if media]
    for group in groups:
        key, who = _suffix(group["modality"]), f"the {group['name']} group"
        columns += [
            Column(f"solvable_{key}", "bool", f"Whether {who} solved it, if that is known.", telling=True),
            Column(f"correct_votes_{key}", "int64", f"The right votes of {who}.", telling=True),
            Column(f"valid_votes_{key}", "int64", f"All the votes of {who} that count.", telling=True),
        ]

    def rows() -> Iterator[tuple[str, Row]]:
        for record in api.pages(study + "records/"):
            if any(each["solvable"] is not None for each in record["ballots"]):
                cuts = cuts_of(api, study, record["id"]) if media else {}
                yield _SPLITS.get(record["split"], record["split"]), _row(record) | cuts

    return Data(
        summary="Multiple-choice questions on video clips, labelled with the modalities that solve each.",
        task="video-text-to-text",
        paper=PAPER,
        columns=columns,
        rows=rows(),
        order="clip",
        facts=lambda: _facts(settings, status, groups),
    )


def _suffix(modality: str) -> str:
    return modality.replace("+", "_")


def _row(record: Row) -> Row:
    votes = [vote for each in record["ballots"] for vote in each["votes"]]
    labels = {
        f"{name}_{_suffix(each['modality'])}": each[name]
        for each in record["ballots"]
        for name in ("solvable", "correct_votes", "valid_votes")
    }
    return record | labels | {"id": record["key"], "simulated": any(each["simulated"] for each in votes)}


def cuts_of(api: Api, study: str, instance: int) -> Row:
    parts = api.get(f"{study}cuts/{instance}/")
    cuts: Row = {MEDIA[name].name: f"cuts/{instance}/{name}/" for name in parts.keys() - {"text"}}
    if "text" in parts:
        lines = parts["text"]["lines"]
        cuts["subtitles"] = [": ".join(filter(None, (each["speaker"], each["text"]))) for each in lines]
    return cuts


def threshold_facts(status: Row) -> list[str]:
    return [
        f"With {each['options']} options, solvable means {each['correct']} right votes of "
        f"{each['votes']}. "
        f"Guessing reaches that {each['chance']:.1%} of the time."
        for each in status["thresholds"]
    ]


def _facts(settings: Row, status: Row, groups: list[Row]) -> list[str]:
    sample = status["sample"]
    return [
        f"Of {status['questions']:,} questions, {sample['random']:,} were drawn at random, "
        f"{sample['sensitive']:,} for "
        f"a model's dependence on one modality, and {sample['ood']:,} from another source. "
        f"Dropped by the manager: {status['dropped']}.",
        "Each group was shown only its own modalities, and nobody met a clip in two groups.",
        *threshold_facts(status),
        *(
            ["A vote stopped once its label was certain, so most have fewer answers."]
            * settings["early_stopping"]
        ),
        *(
            f"The {each['name']} group solved {each['solvable']:,} of its "
            f"{each['solvable'] + each['unsolvable']:,} "
            f"labelled questions. Answers left out as seen before: {each['seen_before']:,}."
            for each in groups
        ),
        "Every label is the crowd's. No label of a forest is included.",
    ]
