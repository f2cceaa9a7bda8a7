"""A cut holds the frames and the sound of its span, whatever the file's format."""

import tracemalloc

import av
import numpy as np
import pytest
from av.stream import Disposition

from stumper import InputError
from stumper._kinds.clips.formats.clip_files import KINDS
from stumper._kinds.clips.media.decoding import decoded
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._kinds.clips.media.frames import frames_of_video, moments, playing_video
from stumper._kinds.clips.media.sound import MOST_SECONDS
from tests.marked_clips import FPS, HEARD_AT, number_in, time_of, write_marked, write_still

SECONDS = 8
SPANS = [(0, 1), (0, None), (3.3, 5.1), (SECONDS - 1, SECONDS), (SECONDS - 0.5, None)]
# Encoders delay the sound by up to 50 ms, and most formats do not say by how much.
CLOSE = 0.075
CODECS = {
    **dict.fromkeys([".mp4", ".m4v", ".mov", ".mkv"], ("libx264", "aac")),
    **dict.fromkeys([".mpg", ".mpeg"], ("mpeg1video", "mp2")),
    **dict.fromkeys([".ts", ".mts", ".m2ts"], ("mpeg2video", "mp2")),
    **dict.fromkeys([".m4a", ".aac"], (None, "aac")),
    **dict.fromkeys([".flac", ".oga"], (None, "flac")),
    **dict.fromkeys([".ogg", ".opus"], (None, "libopus")),
    ".webm": ("libvpx-vp9", "libopus"),
    ".avi": ("mpeg4", "mp3"),
    ".flv": ("flv", "mp3"),
    ".wmv": ("msmpeg4", "wmav2"),
    ".ogv": ("libvpx", "flac"),
    ".3gp": ("mpeg4", "aac"),
    ".mp3": (None, "mp3"),
    ".wav": (None, "pcm_s16le"),
    ".wma": (None, "wmav2"),
}


def times(pictures):
    return [(number_in(picture) + 0.5) / FPS for picture in pictures]


def check_frames(path):
    for start, end in SPANS:
        wanted = moments(start, end or SECONDS, 9)
        assert times(frames_of_video(path, start, end, 9)) == pytest.approx(wanted, abs=CLOSE)
        played = times(playing_video(path, start, end, 10))
        assert len(played) == pytest.approx(10 * ((end or SECONDS) - start), abs=1)
        assert played == pytest.approx(moments(start, end or SECONDS, len(played)), abs=CLOSE)


def check_sound(path):
    for start, end in SPANS:
        excerpt, length = Excerpt({"audio": path}, start, end), (end or SECONDS) - start
        samples = excerpt.samples(HEARD_AT)
        assert len(samples) / HEARD_AT == pytest.approx(length, abs=0.1)
        for at in (0.1, length - 0.3):
            heard = samples[round(at * HEARD_AT) :][: HEARD_AT // 5]
            assert time_of(heard, SECONDS) == pytest.approx(start + at, abs=CLOSE)
    assert Excerpt({"audio": path}, 1, 2).sound().seconds == 1


@pytest.mark.parametrize("suffix", [suffix for suffix, kind in KINDS.items() if kind != "subtitles"])
def test_every_format_is_cut_on_time(tmp_path, suffix):
    path = write_marked(tmp_path / f"clip{suffix}", *CODECS[suffix])
    check_sound(path)
    if KINDS[suffix] == "video":
        check_frames(path)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".flv", ".ts", ".mpg"])
def test_times_count_from_where_a_player_starts(tmp_path, suffix):
    path = write_marked(tmp_path / f"clip{suffix}", *CODECS[suffix], offset=100)
    check_sound(path)
    check_frames(path)


def test_a_recording_that_states_no_length_is_cut_on_time(tmp_path):
    path = write_marked(tmp_path / "live.webm", *CODECS[".webm"], options={"live": "1"})
    check_sound(path)
    check_frames(path)


@pytest.mark.parametrize("name", ["reordered.avi", "untimed.mpg"])
def test_frames_with_no_times_of_their_own_play_in_order(tmp_path, name):
    path = write_marked(
        tmp_path / name, "libx264", None, video_options={"x264-params": "b-adapt=0:scenecut=0"}
    )
    assert [number_in(picture) for picture in playing_video(path, 3, 4, FPS)] == list(range(90, 120))
    assert times(frames_of_video(path, 7, None, 5)) == pytest.approx(moments(7, SECONDS, 5), abs=CLOSE)


def test_a_seek_that_lands_inside_a_frame_does_not_shift_the_times(tmp_path):
    path, numbers = write_marked(tmp_path / "clip.mpg", "mpeg1video", None), range(20, 240, 20)
    found = [frames_of_video(path, number / FPS, (number + 1) / FPS, 1)[0] for number in numbers]
    assert list(map(number_in, found)) == list(numbers)


def test_a_picture_that_is_repeated_stays_to_the_end(tmp_path):
    path = write_still(tmp_path / "slides.ogv", 6, shown_for=2)
    assert [number_in(picture) for picture in frames_of_video(path, 0, None, 6)] == [0, 0, 60, 60, 120, 120]
    assert [number_in(picture) for picture in frames_of_video(path, 5, None, 1)] == [120]


def test_empty_packets_repeat_a_frame_as_in_theora(tmp_path):
    """PyAV has no encoder for Theora, so the empty packets are put in here."""
    with av.open(write_still(tmp_path / "slides.ogv", 4, shown_for=2)) as file:
        first, *rest = file.demux()
        repeats = [av.Packet(0) for _ in range(59)]
        for number, packet in enumerate(repeats, 1):
            packet.stream, packet.pts = first.stream, number
        assert [number_in(frame.to_image()) for frame in decoded([first, *repeats, *rest])] == [0, 60]


def test_a_file_that_is_cut_short_ends_where_its_data_does(tmp_path):
    path = write_marked(tmp_path / "half.mp4", "libx264", "aac", options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert times(frames_of_video(path, 1, 3, 2)) == pytest.approx([1.5, 2.5], abs=CLOSE)
    assert 3 < Excerpt({"video": path}, 0, None).sound().seconds < 4
    with pytest.raises(InputError, match=r"starts at 6 s, and the clip ends at 3\.\d s"):
        frames_of_video(path, 6, 7, 1)


def test_a_long_damaged_stretch_is_refused_and_not_shown_as_a_still(tmp_path):
    path = write_marked(tmp_path / "damaged.mp4", "libx264", None)
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as file:
        for packet in list(file.demux())[3 * FPS : 5 * FPS]:
            data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    assert times(frames_of_video(path, 6, 8, 2)) == pytest.approx([6.5, 7.5], abs=CLOSE)
    with pytest.raises(InputError, match="damaged"):
        frames_of_video(path, 3, 5, 2)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
def test_the_default_tracks_are_taken_and_not_the_first(tmp_path, suffix):
    other = write_marked(tmp_path / "other.mkv", "libx264", "aac", seconds=2)
    main = write_marked(tmp_path / "main.mkv", "libx264", "aac")
    with (
        av.open(str(tmp_path / f"both{suffix}"), "w") as file,
        av.open(other) as first,
        av.open(main) as second,
    ):
        copies = {}
        for source, disposition in [(first, Disposition.comment), (second, Disposition.default)]:
            for stream in source.streams:
                copies[source, stream.index] = file.add_stream_from_template(stream)
                copies[source, stream.index].disposition = disposition
        for source in (first, second):
            for packet in source.demux():
                if packet.size:
                    packet.stream = copies[source, packet.stream_index]
                    file.mux(packet)
    excerpt = Excerpt({"video": tmp_path / f"both{suffix}"}, 5, 7)
    assert time_of(excerpt.samples(HEARD_AT), SECONDS) == pytest.approx(5, abs=CLOSE)
    assert times(excerpt.frames(2, 1)) == pytest.approx([5.5, 6.5], abs=CLOSE)


def test_a_model_gets_all_of_a_long_sound_which_is_too_long_for_people(tmp_path):
    rate, seconds = 1000, MOST_SECONDS + 60
    with av.open(str(tmp_path / "lecture.flac"), "w") as file:
        stream = file.add_stream("flac", rate, {"frame_size": "8000"}, layout="stereo")
        both = np.repeat(np.arange(seconds, dtype=np.int16) * 16, 2 * rate)
        frame = av.AudioFrame.from_ndarray(both[None], "s16", "stereo")
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    excerpt = Excerpt({"audio": tmp_path / "lecture.flac"}, 0, None)
    tracemalloc.start()
    samples = excerpt.samples(rate)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples.dtype == np.float32
    assert np.array_equal(samples, np.repeat(np.arange(seconds) / 2048, rate))
    assert peak < 1.2 * samples.nbytes
    with pytest.raises(InputError, match="the time span is longer than 30 minutes"):
        excerpt.sound()
