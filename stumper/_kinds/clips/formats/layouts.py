"""How each published benchmark lays out its questions. Columns are named as `column_name` writes them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stumper._kinds.clips.formats.gold import Notation


@dataclass(frozen=True)
class Layout:
    name: str
    # A table is in this layout if it has all of these. `choices.choice` is a key of the objects in a column.
    marks: tuple[str, ...] = ()
    answers: Notation | None = None
    # By role, where that is not the first of `USUAL_NAMES` that the table has.
    columns: Mapping[str, str] = field(default_factory=dict)
    # A column of ids that start again with each clip.
    id_within_clip: str = ""
    # What fills the columns of options that a question does not need.
    padding: str = ""
    # How it names a clip's files, if not just by the clip.
    media: tuple[str, ...] = ()


# Any table may use these, and the earlier name wins. For the clip, the files decide.
USUAL_NAMES = {
    "id": ("id", "qid", "question_id"),
    "clip": (
        *("clip", "vid_name", "video", "video_id", "video_name", "clip_id"),
        *("videoid", "video_path", "video_idx", "video_file"),
    ),
    "question": ("question", "q", "question_text"),
    "options": ("options", "choices", "candidates", "multi_choice", "choice", "option"),
    "answer": (
        *("answer_idx", "answer_index", "answer", "gold", "correct", "correct_answer", "gold_answer"),
        *("correct_choice", "answer_key_position", "answer_id"),
    ),
}
OWN = Layout("questions")
# The first that fits is taken.
LAYOUTS = (
    Layout("tvqa+", ("vid_name", "q", "a0", "bbox"), "0-based", {"clip": "vid_name"}),
    Layout("tvqa", ("vid_name", "q", "a0"), "0-based", {"clip": "vid_name"}),
    Layout("next-qa", ("qid", "frame_count", "a0"), "0-based", {"clip": "video"}, id_within_clip="qid"),
    Layout(
        "cinepile",
        ("videoid", "question", "choices", "subtitles"),
        "0-based",
        {"clip": "videoid", "answer": "answer_key_position", "subtitles": "subtitles"},
    ),
    Layout(
        "cinepile",
        ("videoid", "question", "choices", "answer_key_position"),
        "0-based",
        {"clip": "videoid", "answer": "answer_key_position"},
    ),
    # Its video_id is a serial number.
    Layout("video-mme", ("video_id", "videoid", "question_id", "options"), "letter", {"clip": "videoid"}),
    Layout(
        "longvideobench",
        ("video_id", "video_path", "subtitle_path"),
        "0-based",
        {
            "clip": "video_path",
            "answer": "correct_choice",
            "subtitles": "subtitle_path",
            "subtitle_offset": "starting_timestamp_for_subtitles",
            "subtitle_length": "duration",
        },
        padding="N/A",
        media=("{clip}_en.json",),
    ),
    Layout(
        "daily-omni",
        ("video_id", "question", "choice", "type"),
        "letter",
        {"clip": "video_id"},
        media=("{clip}_video.mp4", "{clip}_audio.wav"),
    ),
    Layout(
        "egoschema",
        ("video_idx", "question", "option"),
        "0-based",
        {"clip": "video_idx", "id": "question_idx"},
    ),
    Layout("avqa", ("video_name", "question_text", "multi_choice"), "0-based", {"clip": "video_name"}),
    Layout("star", ("question_id", "video_id", "choices.choice"), "text", {"clip": "video_id"}),
    Layout(
        "perception-test",
        ("video_name", "question_id", "question", "options"),
        "0-based",
        {"clip": "video_name", "answer": "answer_id"},
        id_within_clip="question_id",
    ),
    # TVBench has the same.
    Layout("mvbench", ("video", "question", "candidates"), "text", {"clip": "video"}),
)
# These are tried for any clip that has no file of its own name, so that no table is needed to find them.
MEDIA = tuple(pattern for layout in LAYOUTS for pattern in layout.media)
