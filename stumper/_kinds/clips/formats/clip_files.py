"""A user's clips on disk, and the names by which a question refers to them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from stumper._core.errors import InputError
from stumper._core.formats import image_files
from stumper._core.formats.tables import clean
from stumper._kinds.clips.formats import layouts
from stumper._kinds.clips.formats.reading import CLIP
from stumper._kinds.clips.instances import USED_FOR, SourceKind

_SUFFIXES: dict[SourceKind, str] = {
    "video": "mp4 m4v mov mkv webm avi mpg mpeg ts mts m2ts flv wmv ogv 3gp",
    "audio": "mp3 wav m4a aac flac ogg oga opus wma",
    "subtitles": "srt vtt",
}
KINDS = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# A JSON file holds subtitles only if its content says so.
_WITH_JSON: dict[str, SourceKind] = {**KINDS, ".json": "subtitles"}


def clip_name(written: str) -> str:
    """One clip must have one name, whether or not a row gives its suffix."""
    name = written.replace("\\", "/").removeprefix("./").rstrip("/")
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix.lower() in KINDS else name


def frames_in(folder: Path) -> list[Path]:
    """In order of time: 2.jpg comes before 10.jpg."""
    frames = (
        path
        for path in folder.glob("[!.]*")
        if path.suffix.lower() in image_files.SUFFIXES and path.is_file()
    )
    return sorted(frames, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name))


def all_but_further_frames(names: list[str]) -> list[str]:
    """One frame is enough to know its folder by, and TVQA has millions."""
    frames = [name for name in names if name[name.rfind(".") :].lower() in image_files.SUFFIXES]
    return sorted(set(names).difference(frames[1:]))


class ClipFiles:
    """Finds a clip's files by its name, in any subfolder. A name may start with folders too.

    Names and patterns are only looked up among `files`, so neither can lead to any other file.
    """

    def __init__(self, files: Iterable[Path], patterns: Sequence[str] = ()) -> None:
        self._patterns = patterns
        # By kind and name. The last part says whether that is all of the name.
        self._by_name: dict[tuple[SourceKind, str, bool], dict[Path, None]] = defaultdict(dict)
        self._by_folders: dict[tuple[SourceKind, str, int], dict[tuple[str, ...], list[Path]]] = {}
        self._named: dict[Path, str] = {}
        for file in files:
            if kind := _WITH_JSON.get(file.suffix.lower()):
                self._by_name[kind, clean(file.stem), True][file] = None
                if kind == "subtitles":
                    # As in clip.en.srt.
                    name = re.sub(r"\.[a-z]{2,3}(-\w+)?$", "", clean(file.stem))
                    self._by_name[kind, name, False][file] = None
            elif file.suffix.lower() in image_files.SUFFIXES:
                self._by_name["frames", clean(file.parent.name), True][file.parent] = None

    def find(self, clip: str, kind: SourceKind, has_namesake: bool = False) -> Path | None:
        """By the user's patterns, or else by the clip's name, or else as a published layout names it."""
        path = _only(kind, self._candidates(clip, kind, has_namesake))
        # One person could then meet it in two modalities.
        if path and (other := self._named.setdefault(path, clip)) != clip:
            raise InputError(f"{path} is also the file of {other}; give a clip one name in all rows")
        return path

    def has(self, clip: str) -> bool:
        return any(self._candidates(clip, kind, has_namesake=False) for kind in USED_FOR)

    def lacking(self, clips: Collection[str], kinds: Sequence[SourceKind]) -> dict[str, str]:
        """The clips that have no file of those kinds, or several to choose from, each with the cause."""
        last_parts, causes = Counter(clip.rpartition("/")[2] for clip in clips), {}
        for clip in clips:
            has_namesake = last_parts[clip.rpartition("/")[2]] > 1
            counts = (len(self._candidates(clip, kind, has_namesake)) for kind in kinds)
            if not (count := next(filter(None, counts), 0)):
                causes[clip] = f"no {kinds[0]} file is found"
            elif count > 1:
                causes[clip] = "several files fit, of which --media could choose one,"
        return causes

    def by_pattern(self, clip: str, kind: SourceKind) -> Path | None:
        return _only(kind, self._matching(self._patterns, clip, kind))

    def named(self, name: str) -> Path | None:
        """The subtitles that a table names. Several clips may be cut from one video, and share them."""
        path = PurePosixPath(name.replace("\\", "/"))
        return _only(
            "subtitles", self._at(path, "subtitles") or self._at(PurePosixPath(path.name), "subtitles")
        )

    def idle_patterns(self) -> list[str]:
        """Those that no file fits, whatever the clips are called."""
        paths = {path for paths in self._by_name.values() for path in paths} if self._patterns else ()
        names = [clean(path.absolute().as_posix()) for path in paths]
        return [pattern for pattern in self._patterns if not any(map(_as_regex(pattern).search, names))]

    def _candidates(self, clip: str, kind: SourceKind, has_namesake: bool) -> list[Path]:
        return (
            self._matching(self._patterns, clip, kind)
            or self._called(clip, kind, has_namesake)
            or self._matching(layouts.MEDIA, clip, kind)
        )

    def _called(self, clip: str, kind: SourceKind, has_namesake: bool) -> list[Path]:
        """Folders count only where they must, as when s1/ep01 has the namesake s2/ep01."""
        name = PurePosixPath(clip)
        exact, with_language = (
            list(self._by_name.get((kind, name.name, whole), ())) for whole in (True, False)
        )
        paths = _not_json(exact) or _not_json(with_language) or exact or with_language
        for depth in range(1, len(name.parts)):
            if len(paths) > 1 or has_namesake:
                paths = [path for path in paths if _folders(path)[:depth] == name.parts[-2::-1][:depth]]
        return paths

    def _matching(self, patterns: Sequence[str], clip: str, kind: SourceKind) -> list[Path]:
        for pattern in patterns:
            written = PurePosixPath(pattern.replace("\\", "/").replace(CLIP, clip))
            if paths := self._at(written, kind, with_suffix=_has_suffix(pattern)):
                return paths
        return []

    def _at(self, path: PurePosixPath, kind: SourceKind, with_suffix: bool = True) -> list[Path]:
        """The files whose own paths end in this one."""
        stem, folders = path.stem if with_suffix else path.name, path.parts[-2::-1]
        if (kind, stem, True) not in self._by_name:
            return []
        # Thousands of clips may each have a folder with a video.mp4.
        if (key := (kind, stem, len(folders))) not in self._by_folders:
            self._by_folders[key] = defaultdict(list)
            for file in self._by_name[kind, stem, True]:
                self._by_folders[key][_folders(file)[: len(folders)]].append(file)
        files = self._by_folders[key].get(folders, [])
        return [file for file in files if not with_suffix or file.suffix.lower() == path.suffix.lower()]


def notes_on_lacking(causes: Mapping[str, str], clips: int) -> list[str]:
    firsts = {cause: clip for clip, cause in reversed(list(causes.items()))}
    counts = Counter(causes.values())
    return [f"{cause} for {counts[cause]} of its {clips} clips, such as {firsts[cause]}" for cause in counts]


def _only(kind: SourceKind, paths: list[Path]) -> Path | None:
    if len(paths) > 1:
        raise InputError(
            f"its {kind} could be {' or '.join(map(str, paths[:3]))}; keep one, or say which with --media"
        )
    return paths[0] if paths else None


def _not_json(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() != ".json"]


def _has_suffix(pattern: str) -> bool:
    return PurePosixPath(pattern).suffix.lower() in _WITH_JSON


def _as_regex(pattern: str) -> re.Pattern[str]:
    parts = str(PurePosixPath(pattern.replace("\\", "/"))).lstrip("/").split(CLIP)
    suffix = "" if _has_suffix(pattern) else r"(?:\.\w+)?"
    return re.compile(f"/{'[^/]+'.join(map(re.escape, parts))}{suffix}$", re.IGNORECASE)


def _folders(path: Path) -> tuple[str, ...]:
    return tuple(map(clean, path.absolute().parts[-2::-1]))
