"""Reads a video or audio file from a given time. Times count from where a player starts."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, TypeVar

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from stumper._core.errors import InputError

# No playlist formats: they would have the decoder open other files and addresses.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,mp3,wav,aac,flac"
_MOST_HOURS = 12
# How many seconds before its target each further try at a seek aims.
_STEPS_BACK = (0, 2, 10, 60)
# A stated length this close to the packets' end is kept, since it leaves out the encoder's padding.
_PADDING_SECONDS = 0.1

StreamT = TypeVar("StreamT", bound=Stream)


class MediaFile:
    def __init__(self, path: Path) -> None:
        self._path, self._is_at_start = path, True
        self.container = self._open()
        self.origin = (self.container.start_time or 0) / av.time_base

    def close(self) -> None:
        self.container.close()

    @cached_property
    def length(self) -> float:
        """Up to the last packet's end. A stated length may be missing, a guess, or from another start."""
        stated = (self.container.duration or 0) / av.time_base
        # Ogg's length is read from its last page, and counts repeated frames that give no packet.
        if stated and self.container.format.name == "ogg":
            return stated
        for earlier in _STEPS_BACK[1:]:
            if self._seek(stated - earlier) and (measured := self._last_end()):
                break
        else:
            self._rewind()
            measured = self._last_end()
        return stated if abs(stated - measured) < _PADDING_SECONDS else measured

    def packets_from(self, index: int, seconds: float) -> Iterator["av.Packet[Any]"]:
        """A track's packets, from a key frame no later than that time, or else from the first."""
        # Where a file has no index, a seek may fail, or land late or between key frames.
        for earlier in _STEPS_BACK:
            if not self._seek(seconds - earlier, index):
                continue
            packets = self._packets_after_seek(index)
            for packet in packets:
                if (time := self._time_of(packet)) is None:
                    continue
                if time > seconds:
                    break
                if packet.is_keyframe and packet.size:
                    return chain([packet], packets)
        self._rewind()
        return self.container.demux(index)

    def _time_of(self, packet: "av.Packet[Any]") -> float | None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or not packet.time_base:
            return None
        return float(stamp * packet.time_base) - self.origin

    def _open(self) -> InputContainer:
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
        return av.open(f"file:{self._path}", "r", container_options=options, metadata_errors="ignore")

    def _rewind(self) -> None:
        """Opens the file again, since some formats cannot seek to their very first packet."""
        if not self._is_at_start:
            self.container.close()
            self.container = self._open()
        self._is_at_start = False

    def _seek(self, seconds: float, index: int | None = None) -> bool:
        if seconds <= 0:
            return False
        self._is_at_start, target = False, self.origin + seconds
        stream = None if index is None else self.container.streams[index]
        try:
            # Files index their pictures, so sound is found by the picture beside it.
            if stream and stream.type == "video" and stream.time_base:
                self.container.seek(round(target / stream.time_base), stream=stream)
            else:
                self.container.seek(round(target * av.time_base))
        except av.FFmpegError:
            return False
        return True

    def _packets_after_seek(self, index: int) -> Iterator["av.Packet[Any]"]:
        packets = self.container.demux(index)
        if self.container.format.name != "mpeg":
            return packets
        # The seek lands inside a frame, so times are wrong until a packet begins a new block.
        return dropwhile(lambda packet: packet.pos is None, islice(packets, 1, None))

    def _last_end(self) -> float:
        tracks = [*self.container.streams.audio, *videos_of(self.container)]
        last, ends = 0.0, dict[int, float]()
        for packet in self.container.demux(tracks):
            # A packet with no time follows the one before it.
            if (time := self._time_of(packet)) is None:
                time = ends.get(packet.stream_index)
            if time is not None and not packet.is_discard:
                ends[packet.stream_index] = time + float((packet.duration or 0) * (packet.time_base or 0))
                last = max(last, ends[packet.stream_index])
        return last


@contextmanager
def opened(path: Path) -> Iterator[MediaFile]:
    try:
        with closing(MediaFile(path)) as file:
            yield file
    except av.FFmpegError as error:
        raise InputError(f"the file is damaged, or is not video or audio ({error.strerror})") from None


def videos_of(container: InputContainer) -> list[av.VideoStream]:
    # A cover picture is a video stream too.
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def default_track(streams: Sequence[StreamT], kind: str) -> StreamT:
    """The one that a player takes: the first that is marked as the default, or else the first."""
    if not streams:
        raise InputError(f"the file has no {kind} track")
    track = next((stream for stream in streams if stream.disposition & Disposition.default), streams[0])
    if track.codec_context is None:
        raise InputError(f"the {kind} track is in a codec that cannot be decoded")
    return track


def within(start: float, end: float | None, length: float) -> float:
    """The span's end, which is no later than the clip's."""
    if length > _MOST_HOURS * 3600:
        raise InputError(f"the clip is longer than {_MOST_HOURS} hours; cut it into shorter ones")
    if start >= length:
        raise InputError(f"the time span starts at {start:g} s, and the clip ends at {length:.1f} s")
    return min(end or length, length)
