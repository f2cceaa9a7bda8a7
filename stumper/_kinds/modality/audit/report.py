"""Draws an audit's findings from the model's scores, and writes them."""

import base64
import json
from collections import defaultdict
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from stumper._core.errors import InputError
from stumper._core.formats.atomic import write_bytes
from stumper._core.formats.csv_files import as_csv
from stumper._core.rules.intervals import Estimate
from stumper._kinds.clips.masking import Recipe
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.rules import giveaways, omissions
from stumper._kinds.clips.rules.giveaways import Giveaways
from stumper._kinds.modality.audit import accuracy, answers, handing_over, shortcuts
from stumper._kinds.modality.audit.benchmark import Benchmark
from stumper._kinds.modality.audit.results import Accuracy, Audited, AuditReport, AuditSummary, Outcome
from stumper._output.console import counted, sentences_on
from stumper._output.report import plots
from stumper._output.report.tables import ReportTable, Row
from stumper._output.report.templates import template

FORMAT = 1
_MOST_ON_THE_PAGE, _FRAMES, _FRAME_SIDE = 200, 4, 200
_FEW_CLIPS, _MOST_NOTES = 20, 5


def write_audit(out: Path, benchmark: Benchmark, recipe: Recipe, outcome: Outcome) -> AuditReport:
    by_id = {question.row.id: question for question in outcome.audited}
    audited, categories = [by_id[id] for id in benchmark.rows if id in by_id], benchmark.categories()
    tables = {
        "accuracy": accuracy.overall(audited),
        "by_category": accuracy.by_category(audited, categories),
        "shortcuts": shortcuts.table(benchmark.rows, audited, categories),
    }
    above_chance = accuracy.is_above_chance(tables["accuracy"])
    tables["contrasts"] = accuracy.contrasts(audited if above_chance else [], recipe.seed)
    given_away = giveaways.find({row.id: answers.merged(row, scores.blind) for row, scores in audited})
    tables["giveaways"] = _listed([by_id[id] for id in given_away.ids])
    omitted = [(row.id, scores.omitted) for row, scores in audited]

    handing_over.write_probabilities(out, audited, outcome.model)
    cleaned = handing_over.write_cleaned(out, benchmark, by_id.keys() - given_away.ids)
    summary: AuditSummary = {
        "format": FORMAT,
        "model": outcome.model,
        "questions": len(benchmark.rows),
        "audited": len(audited),
        "clips": len({row.clip for row, _ in audited}),
        "unfinished": outcome.unfinished,
        "accuracy": {row["shown"]: _accuracy(row) for row in tables["accuracy"].rows},
        "above_chance": above_chance,
        "conclusions": accuracy.conclusions(tables["contrasts"]),
        "shortcuts": [
            {
                "name": row["name"],
                "column": row["column"],
                "value": row["value"],
                "accuracy": _accuracy(row),
                "detail": shortcuts.sentence(row),
            }
            for row in tables["shortcuts"].rows
            if row["found"]
        ],
        "giveaways": given_away.ids,
        "omitted": omissions.grouped(omitted),
        "usage": outcome.usage,
        "notices": [],
        "problems": benchmark.problems(),
    }
    summary["notices"] = (
        _notices(summary, outcome) + _on_luck(given_away) + shortcuts.blind_spot(benchmark.rows.values())
    )
    study = handing_over.write_study(out, benchmark, audited, recipe)
    files = {f"tables/{name}.csv": table.as_csv() for name, table in tables.items()}
    files["tables/omitted.csv"] = as_csv(["id", "part", "reason"], omissions.rows(omitted))
    files["summary.json"] = json.dumps(summary, indent=2).encode()
    shown = [(by_id[id], _frames(benchmark, by_id[id], recipe)) for id in given_away.ids[:_MOST_ON_THE_PAGE]]
    names = [path.relative_to(out).as_posix() for path in cleaned]
    files["report.html"] = _page(
        benchmark.source.resolve().name,
        summary,
        tables,
        given_away,
        shown,
        names,
        handing_over.commands(study, benchmark, out, start=out),
    )
    for name, content in files.items():
        write_bytes(out / name, content)
    return {
        "report": str(out / "report.html"),
        "cleaned": list(map(str, cleaned)),
        "commands": handing_over.commands(study, benchmark, out),
        **summary,
    }


def _accuracy(row: Row) -> Accuracy:
    value, low, high = row["accuracy"]
    return {
        "estimate": value,
        "low": low,
        "high": high,
        "chance": row["chance"],
        "questions": row["questions"],
    }


def _listed(questions: Sequence[Audited]) -> ReportTable:
    rows = [
        {
            **row.model_dump(),
            "answer": row.options[row.answer or 0],
            "probability": max(answers.merged(row, scores.blind).shares),
        }
        for row, scores in questions
    ]
    return ReportTable("id clip question answer probability%", rows)


def _notices(summary: AuditSummary, outcome: Outcome) -> list[str]:
    said = [
        "These are a model's findings, and not people's. People, or another model, may solve what it fails, "
        f"and fail what it solves. The model: {outcome.model}."
    ]
    if outcome.unfinished:
        said.append(f"The audit is unfinished: {outcome.unfinished}. Finish it before people check it.")
    if not summary["above_chance"]:
        said.append(
            "With everything shown, the model is not clearly better than chance, so the audit draws no "
            "conclusion on modalities. Try a stronger model, or more questions."
        )
    said += accuracy.on_declining(outcome.audited)
    said += [
        f"Of {problem.get('file')}: {problem['reason']}."
        for problem in summary["problems"]
        if problem["row"] is None and not problem["left_out"]
    ][:_MOST_NOTES]
    if outcome.without_files:
        said.append(
            f"Not audited, since their clips were not found: {counted(outcome.without_files, 'question')}."
        )
    if summary["audited"] < summary["questions"]:
        said.append(
            f"The model answered {summary['audited']:,} of {summary['questions']:,} questions, and the "
            "cleaned set holds no others."
        )
    if summary["clips"] < _FEW_CLIPS:
        said.append(f"On only {counted(summary['clips'], 'clip')}, few differences can be told from luck.")
    if left_out := sum(problem["left_out"] for problem in summary["problems"]):
        said.append(f"Rows or files that could not be used: {left_out:,}. The notes on the files name them.")
    return [*said, *outcome.remarks, *map(omissions.sentence, summary["omitted"])]


def _on_luck(given_away: Giveaways) -> list[str]:
    if given_away.ids or not given_away.right:
        return []
    return [
        f"With no clip, the model was sure and right on {counted(given_away.right, 'question')}. Luck can "
        "explain that, so the cleaned set keeps them."
    ]


def _frames(benchmark: Benchmark, question: Audited, recipe: Recipe) -> list[str]:
    with benchmark.sources(question.row.clip) as sources:
        try:
            frames = Excerpt(sources, question.row.start, question.row.end).frames(_FRAMES, recipe.folder_fps)
        except InputError:
            return []
    urls = []
    for frame in frames:
        frame.thumbnail((_FRAME_SIDE, _FRAME_SIDE))
        frame.save(file := BytesIO(), "JPEG", quality=80)
        urls.append("data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode())
    return urls


def _page(
    name: str,
    summary: AuditSummary,
    tables: dict[str, ReportTable],
    given_away: Giveaways,
    shown: list[tuple[Audited, list[str]]],
    cleaned: list[str],
    commands: list[str],
) -> bytes:
    rows = {title: table.in_percent().rows for title, table in tables.items()}
    # By column, value, and what was shown or which rule was tried.
    categories: dict[str, dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows["by_category"] + [row for row in rows["shortcuts"] if row["column"]]:
        categories[row["column"]][row["value"]][row.get("shown") or row["name"]] = row
    titles = {row["shown"]: accuracy.TITLES[row["shown"]].removeprefix("the ") for row in rows["accuracy"]}
    by_label = {titles[row["shown"]].replace(" ", "\n"): row for row in rows["accuracy"]}
    series = {
        "The model": {label: row["accuracy"] for label, row in by_label.items()},
        "Guessing": {label: Estimate(100 * row["chance"]) for label, row in by_label.items()},
    }
    page = template("stumper._kinds.modality.audit", "audit.html").render(
        **summary,
        name=name,
        tables=rows,
        titles=titles,
        categories={column: dict(values) for column, values in categories.items()},
        plot=plots.points({"": series}, "Accuracy (%)"),
        given_away=given_away,
        shown=shown,
        cleaned=cleaned,
        commands=commands,
        on_files=sentences_on(summary["problems"]),
    )
    return page.encode(errors="replace")
