"""What a kind of study supplies on the client's side. The plugin's `kinds.py` has the server's side."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from stumper._api.callbacks import Progress, Watcher, silent
from stumper._api.questions import Correction, Edit
from stumper._api.remote import RemoteStudy
from stumper._api.results import ChecksAdded
from stumper._api.routes import Nothing, Route
from stumper._api.studies import Status
from stumper._core.settings import StudySettings
from stumper._output.export import Exporter
from stumper._output.publish.data import Data, Publication

KindStatus = TypeVar("KindStatus", bound=Status)
ShownStatus = TypeVar("ShownStatus", contravariant=True)
# What `--json` prints. Each kind has its own `TypedDict`s, and its views take the same ones.
Printable = Mapping[str, Any]


class Material(NamedTuple):
    """The arguments of `Study.add`."""

    paths: list[Path]
    answers: str | None
    columns: Mapping[str, str] | None
    # How a clip's files are named.
    patterns: str | Sequence[str] | None
    replace: bool
    progress: Progress


class Adder(NamedTuple):
    """How `add` sends a study's material, and what it says of that."""

    send: Callable[[RemoteStudy, Material], Printable]
    show: Callable[[Any], None] = silent
    # Why the command has failed, if it has.
    why_nothing: Callable[[Any], str] = lambda result: ""


class CheckFile(NamedTuple):
    """The arguments of `Checks.add`."""

    path: Path
    media: list[Path]
    answers: str | None
    columns: Mapping[str, str] | None
    patterns: str | Sequence[str] | None


class ReportOptions(NamedTuple):
    """The arguments of `Study.report`."""

    out: Path
    compare: bool
    models: list[str]
    wait: bool
    watch: Watcher
    by: list[str]


class Rehearsal(NamedTuple):
    """The arguments of `Study.simulate`."""

    annotators: int | None
    careless: float
    # A file of questions, and one of their answers.
    replay: tuple[Path, Path] | None
    progress: Progress


class Editor(NamedTuple):
    """How `drop` and `correct` reach a question, and what they give and say of it."""

    drop: Route[Edit, Any]
    correct: Route[Correction, Any]
    result: Callable[[Any], Printable]
    show: Callable[[Any], None]


class Views(Protocol[ShownStatus]):
    """A module that puts the kind's results into words."""

    # What `create` says while it waits.
    CREATING: str
    # By the purpose of each job that the kind queues.
    JOB_TITLES: dict[str, str]

    def created(self, study: RemoteStudy, /) -> None: ...

    def status(self, status: ShownStatus, annotators: str, /) -> None: ...

    def left_by_closing(self, stage: str, /) -> str:
        """What the unfinished items of a stage are, and what `advance` does to them."""

    def after_closing(self, settings: Mapping[str, Any], /) -> str: ...

    def export(self, result: Any, /) -> None: ...

    def report(self, result: Any, /) -> None: ...

    def simulated(self, result: Any, /) -> None: ...


@dataclass(frozen=True)
class ClientKind(Generic[KindStatus]):
    name: str
    settings: type[StudySettings]
    # The route that every kind has, with the kind's own reply.
    status: Route[Nothing, KindStatus]
    add: Adder
    add_checks: Callable[[RemoteStudy, CheckFile], ChecksAdded]
    export: Exporter[KindStatus]
    publish: Callable[[RemoteStudy, KindStatus, Publication], Data]
    report: Callable[[RemoteStudy, ReportOptions], Printable]
    simulate: Callable[[RemoteStudy, Rehearsal], Printable]
    views: Views[KindStatus]
    # The SDK's methods and arguments that it has, of those that not every kind has.
    features: Collection[str] = ()
    editor: Editor | None = None
