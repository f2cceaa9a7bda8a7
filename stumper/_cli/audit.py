from pathlib import Path
from typing import Annotated, Any

import typer

import stumper
from stumper._cli.model_options import CallsAtOnce, Parameters, served_settings, stop_at_once
from stumper._cli.output import Answers, AsJson, BaseUrl, Columns, Device, Key, Media, columns_of, show
from stumper._core.errors import InputError, ServerError
from stumper._kinds.clips.settings import USUAL_MOST_CALLS
from stumper._output.console import err
from stumper._output.progress import progress_bar


def audit(
    questions: Annotated[Path, typer.Argument(help="A table of video questions, or a folder of them.")],
    clips: Annotated[Path, typer.Argument(help="The folder with their videos, sound and subtitles.")],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    model: Annotated[
        str | None,
        typer.Option(help="auto (the default), fusion, joint, a plug-in or a served model's name."),
    ] = None,
    base_url: BaseUrl = None,
    key: Key = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help="Audit this many questions, drawn at random.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the sample.")] = 0,
    answers: Answers = None,
    columns: Columns = None,
    media: Media = None,
    modalities: Annotated[
        str | None, typer.Option(help="Those to show, such as image,text. By default all that a clip has.")
    ] = None,
    frames: Annotated[int | None, typer.Option(help="Frames of each clip, by default 9.")] = None,
    folder_fps: Annotated[
        float | None, typer.Option(help="Frames a second in a folder of frames, by default 3.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="That of the speech, such as de, in place of detecting it.")
    ] = None,
    max_calls: Annotated[
        int, typer.Option(min=0, help="The most calls to a served model.")
    ] = USUAL_MOST_CALLS,
    price: Annotated[
        str | None, typer.Option(metavar="IN,OUT", help="What a million tokens cost, read and written.")
    ] = None,
    max_cost: Annotated[
        float | None, typer.Option(min=0, help="Stop once the calls have cost this much.")
    ] = None,
    calls_at_once: CallsAtOnce = 8,
    parameters: Parameters = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Find what a video benchmark needs, and its shortcuts, with a model. Run it again to resume."""
    from stumper._kinds.modality.audit.views import audited

    chosen = served_settings(model, base_url, key, calls_at_once, parameters, price=_price(price))
    if max_cost is not None and price is None:
        raise InputError("--max-cost needs --price")
    err.print("Trying the model ..." if base_url else "Loading the model (a download the first time) ...")
    try:
        with progress_bar(err, "Auditing") as progress:
            result = stumper.audit(
                questions,
                clips,
                out,
                **chosen,
                sample=sample,
                seed=seed,
                answers=answers,
                columns=columns_of(columns),
                media=media,
                modalities=modalities,
                frames=frames,
                folder_fps=folder_fps,
                language=language,
                max_calls=max_calls,
                max_cost=max_cost,
                device=device,
                progress=progress,
            )
    except KeyboardInterrupt:
        stop_at_once()
    show(result, as_json, audited)
    if result["unfinished"]:
        raise ServerError(f"the audit is unfinished: {result['unfinished']}. Run it again to go on.")


def _price(text: str | None) -> dict[str, Any] | None:
    if text is None:
        return None
    if len(parts := text.split(",")) != 2:
        raise InputError(f"give --price as two amounts, such as 2.50,10, not {text!r:.40}")
    return {"input": parts[0].strip(), "output": parts[1].strip()}
