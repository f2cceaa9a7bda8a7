import os
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from stumper._cli.output import AsJson, Device, show
from stumper._core.errors import InputError
from stumper._core.models import MOST_WAITING, require_extra, wanted_device
from stumper._ops.results import Benchmark, LiveBenchmark, MasksBenchmark
from stumper._output.console import err, out, table

app = typer.Typer(help="Measure speed beside a baseline, on this machine.", no_args_is_help=True)


@app.command()
def live(
    questions: Annotated[
        Path | None, typer.Option(help="VQA questions, in place of the built-in 32.")
    ] = None,
    images: Annotated[Path | None, typer.Option(help="The folder of their images.")] = None,
    count: Annotated[int, typer.Option(min=8, help="Use at most this many questions.")] = 64,
    writers: Annotated[
        list[int] | None,
        typer.Option(
            min=1, max=MOST_WAITING, help="A crowd to time; repeat it. The default is 1, 16 and 64."
        ),
    ] = None,
    random_weights: Annotated[
        bool, typer.Option("--random-weights", help="Download nothing, and need only torch and transformers.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Time SmolVLM beside this server of the same model, such as llama.cpp's."
        ),
    ] = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Time the live models beside plain `generate`, or another server. It takes up to ten minutes."""
    if (questions is None) != (images is None):
        raise InputError("--questions and --images go together")
    if against is not None and (random_weights or writers):
        raise InputError("--against goes with neither --random-weights nor --writers")
    os.environ["STUMPER_DEVICE"] = wanted_device(device)
    require_extra("models", "torch", "transformers")
    from stumper_backend.bench import live, workload

    if questions and images:
        require_extra("models", "pillow_heif")
        work = workload.from_files(questions, images, count)
    elif random_weights:
        work = workload.noise(count)
    else:
        require_extra("all", "pillow_heif", "skimage")
        work = workload.sample_photos(count)
    if against is None:
        result = live.run(work, "random" if random_weights else "real", writers or [1, 16, 64], err.print)
    else:
        require_extra("all", "flask", "gunicorn", "label_studio_sdk")
        from stumper_backend.bench.against import run

        result = run(work, against, err.print)
    show(result, as_json, _for_people)


def _for_people(result: LiveBenchmark) -> None:
    table(["Ratio", "Times faster"], result["ratios"].items())
    table(["Answers", "The same"], [(k, f"{share:.0%}") for k, share in result["same_answers"].items()])
    if crowds := result["timings"].get("writers"):
        table(
            ["Writers", "p50 ms", "p95 ms", "Questions a second"],
            [
                (count, timings["p50_ms"], timings["p95_ms"], f"{timings['questions_per_second']:.1f}")
                for count, timings in crowds.items()
            ],
        )
    out.print(", ".join(f"{k}: {v}" for k, v in (result["setup"] | result["hardware"]).items()))


@app.command()
def masks(
    clips: Annotated[
        Path | None, typer.Option(help="A folder of questions, videos and subtitles, in place of the demo's.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="Use at most this many questions, five to a clip.")] = 10,
    model: Annotated[Literal["auto", "fusion", "joint"], typer.Option(help="The model to time.")] = "auto",
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Time a masked model's run beside a pass for each question and mask. It takes a few minutes."""
    os.environ["STUMPER_DEVICE"] = wanted_device(device)
    require_extra("all", "torch", "transformers", "av")
    from stumper._kinds.clips.masking import recipe_of
    from stumper._kinds.modality.settings import ModalitySettings
    from stumper_backend.bench.masks import run

    recipe = recipe_of(ModalitySettings(name="bench", kind="modality", model=model))
    result = run(clips or Path(str(files("stumper._ops.demo") / "clips")), recipe, count, err.print)

    def for_people(result: MasksBenchmark) -> None:
        table(["Ratio", "Times faster"], result["ratios"].items())
        out.print(f"The largest difference between two probabilities: {result['largest_difference']:.1g}.")
        details = result["timings"] | result["setup"] | result["hardware"]
        out.print(", ".join(f"{k}: {v}" for k, v in details.items()))

    show(result, as_json, for_people)


Sqlite = Annotated[
    bool, typer.Option("--sqlite", help="Measure on SQLite, in place of a temporary PostgreSQL.")
]


@app.command()
def routing(
    tasks: Annotated[int, typer.Option(min=2000, help="The large study's size.")] = 243_000,
    requests: Annotated[int, typer.Option(min=2, help="How many tasks each side fetches.")] = 40,
    image_kb: Annotated[int, typer.Option(min=1, help="The size of each image, for the export.")] = 10,
    sqlite: Sqlite = False,
    as_json: AsJson = False,
) -> None:
    """Time the next task beside stock Label Studio, and the export. It takes 15 minutes and 10 GB of disk."""
    require_extra("server", "label_studio")
    from stumper._ops.bench import routing, stand

    with stand.standing(err, sqlite) as made:
        show(routing.run(made, tasks, requests, 1000 * image_kb), as_json, _beside_stock)


@app.command()
def crowd(
    tasks: Annotated[int, typer.Option(min=500, help="The study's size.")] = 10_000,
    annotators: Annotated[int, typer.Option(min=1, max=500, help="How many work at once.")] = 30,
    seconds: Annotated[int, typer.Option(min=1, max=3600, help="How long they work on each side.")] = 60,
    sqlite: Sqlite = False,
    as_json: AsJson = False,
) -> None:
    """Count a simulated crowd's answers a second, beside stock Label Studio. It takes five minutes."""
    require_extra("server", "label_studio")
    from stumper._ops.bench import crowd, stand

    with stand.standing(err, sqlite) as made:
        show(crowd.run(made, tasks, annotators, seconds), as_json, _beside_stock)


@app.command()
def page(
    megabits: Annotated[float, typer.Option(min=0.5, max=1000, help="The connection's Mbit/s.")] = 5,
    repeats: Annotated[int, typer.Option(min=1, max=20, help="How many first visits each side gets.")] = 3,
    as_json: AsJson = False,
) -> None:
    """Time a first task and a reload in Chromium, beside stock Label Studio. It takes four minutes."""
    require_extra("server,bench", "label_studio", "playwright")
    from stumper._ops.bench import page, stand

    chromium = page.find_chromium()
    with stand.standing(err, sqlite=True) as made:
        show(page.run(made, chromium, megabits, repeats), as_json, _loads)


@app.command()
def browse(
    questions: Annotated[int, typer.Option(min=1000, help="The large study's size.")] = 243_000,
    requests: Annotated[int, typer.Option(min=2, help="How often each page is fetched.")] = 40,
    sqlite: Sqlite = False,
    as_json: AsJson = False,
) -> None:
    """Time the data browser beside a study of 1,000 questions. It takes 15 minutes and 10 GB of disk."""
    require_extra("server", "label_studio")
    from stumper._ops.bench import browse, stand

    with stand.standing(err, sqlite) as made:
        show(browse.run(made, questions, requests), as_json, _by_size)


def _by_size(result: Benchmark) -> None:
    table(
        ["Page", "Small study, p50 ms", "Large study, p50 ms", "Times as long"],
        [
            (name, sizes["small"]["p50_ms"], sizes["large"]["p50_ms"], result["ratios"][name])
            for name, sizes in result["timings"].items()
        ],
    )
    out.print(_in_words(result["setup"] | result["hardware"]))


def _loads(result: Benchmark) -> None:
    table(["Ratio", "Times"], result["ratios"].items())
    table(
        ["Load", "kB", "Seconds until it can be answered"],
        [(name, f"{load['bytes'] / 1000:,.0f}", load["seconds"]) for name, load in result["timings"].items()],
    )
    out.print(_in_words(result["setup"] | result["hardware"]))


def _beside_stock(result: Benchmark) -> None:
    table(["Ratio", "Times"], result["ratios"].items())
    calls, others = ("next_task", "submit"), {}
    table(
        ["Side", "Next task p50 ms", "p95", "Submit p50 ms", "p95"],
        [
            (side, *(timings[call][part] for call in calls for part in ("p50_ms", "p95_ms")))
            for side, timings in result["timings"].items()
        ],
    )
    for side, timings in result["timings"].items():
        others[side] = {name: value for name, value in timings.items() if name not in calls}
    for name, timings in {**others, **result}.items():
        if timings and name not in ("ratios", "timings"):
            out.print(f"{name}: {_in_words(timings)}")


def _in_words(timings: Any) -> str:
    return ", ".join(
        f"{k} ({_in_words(v)})" if isinstance(v, dict) else f"{k} {v}" for k, v in timings.items()
    )
