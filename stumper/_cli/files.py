from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import stumper
from stumper._cli.model_options import CallsAtOnce, Parameters, served_settings, stop_at_once
from stumper._cli.output import (
    MODEL_HELP,
    Answers,
    AsJson,
    BaseUrl,
    Columns,
    Device,
    Key,
    Media,
    columns_of,
    show,
)
from stumper._core.model_names import BLIP
from stumper._kinds.adversarial import views as adversarial_views
from stumper._kinds.modality import views as modality_views
from stumper._output import console
from stumper._output.console import err, problems, table
from stumper._output.progress import progress_bar, step

Split = Annotated[str | None, typer.Option(help="The split of a published folder; by default test.")]
Annotations = Annotated[Path, typer.Argument(help="VQA annotations: JSON or JSON Lines, plain or gzipped.")]


def predict(
    questions: Annotated[
        Path,
        typer.Argument(help="VQA questions as JSON, JSON Lines or Parquet, or a folder of Parquet."),
    ],
    out: Annotated[Path, typer.Option(help="Where to write the VQA results.")],
    images: Annotated[
        Path | None, typer.Option(help="The folder of images, for questions that do not hold theirs.")
    ] = None,
    split: Split = None,
    model: Annotated[str | None, typer.Option(help=MODEL_HELP)] = None,
    base_url: BaseUrl = None,
    key: Key = None,
    calls_at_once: CallsAtOnce = 8,
    prompt: Annotated[
        str | None, typer.Option(help="A served model's prompt, with {question} in it.")
    ] = None,
    parameters: Parameters = None,
    allow_declined: Annotated[
        bool, typer.Option("--allow-declined", help="Write an empty answer where a served model gives none.")
    ] = False,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Answer a file of questions with a model. Run it again to resume."""
    chosen = served_settings(model, base_url, key, calls_at_once, parameters, prompt=prompt)
    err.print(f"{'Trying' if base_url else 'Loading'} {model or BLIP} ...")
    try:
        with progress_bar(err, "Answering") as progress:
            result = stumper.predict(
                questions,
                images,
                out,
                **chosen,
                split=split,
                allow_declined=allow_declined,
                device=device,
                progress=progress,
            )
    except KeyboardInterrupt:
        stop_at_once()

    def for_people(_: object) -> None:
        console.out.print(f"Wrote {result['answers']} answers from {result['model']} to {out}.")
        if result["declined"]:
            console.out.print(f"Empty, since the model would not answer: {result['declined']}.")

    show(result, as_json, for_people)


def score(
    annotations: Annotated[Path, typer.Argument(help="VQA annotations, or a published folder.")],
    predictions: Annotated[Path, typer.Argument(help="VQA results, each with question_id and answer.")],
    split: Split = None,
    always_normalise: Annotated[
        bool, typer.Option("--always-normalise", help="Normalise even where all answers are the same.")
    ] = False,
    lenient: Annotated[
        bool, typer.Option("--lenient", help="Also credit plurals, other spellings and answers in sentences.")
    ] = False,
    judge: Annotated[str | None, typer.Option(help="A served model that also scores each answer.")] = None,
    base_url: BaseUrl = None,
    key: Key = None,
    questions: Annotated[Path | None, typer.Option(help="The VQA questions, which a judge needs.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give VQA accuracy from 0 to 100, as the official scorer does."""

    def for_people(_: object) -> None:
        rows = [("overall", result["overall"]), *result["by_answer_type"].items()]
        table(
            ["Answer type", "Lenient accuracy" if lenient else "Accuracy"],
            [(name, f"{value:.2f}") for name, value in rows],
        )
        if "judged" in result:
            adversarial_views.judged(result["judged"])

    judging: dict[str, Any] = {"judge": judge, "base_url": base_url, "key": key, "questions": questions}
    result = stumper.score(
        annotations, predictions, split=split, always_normalise=always_normalise, lenient=lenient, **judging
    )
    show(result, as_json, for_people)


def filter(
    annotations: Annotations,
    out: Annotated[Path, typer.Option(help="Where to write the annotations that are kept.")],
    rule: Annotated[
        Literal["both", "either"], typer.Option(help="Drop for both faults, or for either.")
    ] = "both",
    as_json: AsJson = False,
) -> None:
    """Drop questions with fewer than 6 confident answers and no two that agree."""
    result = stumper.filter_annotations(annotations, out, rule=rule)
    show(
        result,
        as_json,
        lambda _: console.out.print(f"Kept {result['kept']} in {out}; dropped {result['dropped']}."),
    )


def aggregate(
    votes: Annotated[Path, typer.Argument(help="A table with the columns item (or task), worker and label.")],
    out: Annotated[Path, typer.Option(help="Where to write the labels, as CSV.")],
    method: Annotated[
        Literal["majority", "dawid-skene", "mace"], typer.Option(help="The last two weigh people by skill.")
    ] = "majority",
    as_json: AsJson = False,
) -> None:
    """Give each item one label from its votes, and measure agreement."""
    result = stumper.aggregate(votes, out, method=method)
    alpha = "undefined" if result["alpha"] is None else f"{result['alpha']:.3f}"
    show(
        result,
        as_json,
        lambda _: console.out.print(
            f"Wrote {out}. Items: {result['items']}. Tied: {result['tied']}. Krippendorff's alpha: {alpha}."
        ),
    )


def map(
    probabilities: Annotated[
        Path, typer.Argument(help="A model's probabilities under every mask, as JSON Lines.")
    ],
    labels: Annotated[
        Path, typer.Argument(help="A table with the columns id, modality, solvable and sample.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    seed: Annotated[int, typer.Option(help="Decides the split, the folds and the forests.")] = 0,
    ablations: Annotated[bool, typer.Option(help="Also run the paper's four ablations.")] = True,
    as_json: AsJson = False,
) -> None:
    """Extend people's modality labels to every question, and write the map."""
    with step(err, "Reading the files and fitting the forests"):
        result = stumper.modality_map(probabilities, labels, out, seed=seed, ablations=ablations)
    show(result, as_json, modality_views.report)


def check(
    file: Annotated[
        Path, typer.Argument(help="Any file that Stumper reads, or a folder of frames or of Parquet shards.")
    ],
    clips: Annotated[
        list[Path] | None, typer.Argument(help="Folders with its questions' clips, if not beside the file.")
    ] = None,
    answers: Answers = None,
    columns: Columns = None,
    media: Media = None,
    as_json: AsJson = False,
) -> None:
    """Say what an import would read from a file, and what is wrong with it."""

    def for_people(_: object) -> None:
        problems(result["problems"])
        console.out.print(f"Kind: {result['kind']}. Usable records: {result['records']}.")
        if "first" in result:
            modality_views.first_question(result["first"])

    result = stumper.check(file, *clips or [], answers=answers, columns=columns_of(columns), media=media)
    show(result, as_json, for_people)
