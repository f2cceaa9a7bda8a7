import os
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from threading import Thread
from typing import Annotated

import typer

from stumper._cli.output import MODEL_HELP, AsJson, BaseUrl, Key, show
from stumper._core.errors import InputError
from stumper._core.home import Home
from stumper._core.model_names import DEFAULT_POOL
from stumper._core.models import require_extra
from stumper._ops.results import Demo
from stumper._output import console
from stumper._output.console import err

DEFAULT_PORT = 8080
DATABASE_VARIABLE = "STUMPER_DATABASE_URL"
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Database = Annotated[
    str | None, typer.Option(envvar=DATABASE_VARIABLE, help="A PostgreSQL URL to use in place of SQLite.")
]


def up(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = DEFAULT_PORT,
    public_url: Annotated[str | None, typer.Option(help="The address for annotators' links.")] = None,
    database: Database = None,
    adopt: Annotated[
        Path | None,
        typer.Option(help="The data folder of a Label Studio to add the plugin to. Stop that first."),
    ] = None,
) -> None:
    """Start Label Studio with the plugin, the ML backend, Redis and the workers."""
    require_extra("server", "label_studio", "flask")
    from stumper._ops.launcher.stack import running

    home = Home.from_environment()
    with suppress(KeyboardInterrupt), running(home, err, host, port, database, public_url, adopt) as server:
        console.out.print(f"Stumper is up at {server.url}")
        console.out.print(f"The manager's login and token are in {home.manager}. Ctrl-C stops everything.")
        server.supervisor.watch()


def backend(
    model: Annotated[str | None, typer.Option(envvar="STUMPER_BACKEND_MODEL", help=MODEL_HELP)] = None,
    base_url: BaseUrl = None,
    key: Key = None,
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 9090,
    label_config: Annotated[
        bool, typer.Option("--label-config", help="Print a label config that suits it, and exit.")
    ] = False,
) -> None:
    """Serve one model's predictions to a Label Studio that has no plugin."""
    if label_config:
        print((files("stumper_label_configs") / "question_answering.xml").read_text(encoding="utf-8"), end="")
        return
    from stumper._ops.launcher.backend import standalone
    from stumper._sdk.predict import chosen_model

    chosen = chosen_model(model, base_url, key)
    require_extra("served", "flask", "gunicorn")
    home = Home.from_environment()
    with suppress(KeyboardInterrupt), standalone(home, err, chosen, host, port) as served:
        console.out.print(f"The ML backend is up at {served.url} with {served.model_version}")
        console.out.print(
            f"Connect it with basic authentication: any user name, and {served.where_secret} "
            "as the password. Ctrl-C stops it."
        )
        served.supervisor.watch()


def demo(
    images: Annotated[Path | None, typer.Option(help="A folder of your own photos.")] = None,
    simulate: Annotated[
        bool, typer.Option("--simulate", help="Simulate a study of each kind, export and report, exit.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Where --simulate writes them.")] = None,
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The port: 8080, or a free one with --simulate.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start everything with sample studies and simulated colleagues."""
    if simulate != (out is not None):
        raise InputError("--simulate and --out go together: stumper demo --simulate --out DIR")
    if images and not images.exists():
        raise InputError(f"{images}: no such folder")
    require_extra("all", "label_studio", "transformers", "flask")
    from stumper._ops.demo import modality, simulated, views
    from stumper._ops.demo.adversarial import create_sample, keep_company
    from stumper._ops.launcher.stack import running

    if out:
        simulated.check_folder(out)
    port = (0 if simulate else DEFAULT_PORT) if port is None else port
    database = os.environ.get(DATABASE_VARIABLE)
    with running(Home.from_environment(), err, host, port, database, models=DEFAULT_POOL) as server:
        if out:
            show(simulated.run(server, images, out, err), as_json, views.simulated)
            return
        study, script = create_sample(server, images, False, err)
        clips = modality.create_sample(server, study.name, False)
        links = Demo(
            study=study.name,
            link=study.invite()[0]["link"],
            modality={"study": clips.name, "link": clips.invite(role="listen")[0]["link"]},
            manager={key: server.login[key] for key in ("url", "email", "password")},
        )
        with suppress(KeyboardInterrupt):
            show(links, as_json, views.links)
            Thread(target=modality.keep_company, args=(clips, err), daemon=True).start()
            keep_company(server, study, script, err)
            server.supervisor.watch()
