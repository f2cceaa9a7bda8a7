"""Decodes a track's packets, and passes over a few bad ones as a player does."""

from collections.abc import Iterable, Iterator
from typing import Any

import av

_MOST_BAD_PACKETS = 25


def decoded(packets: Iterable["av.Packet[Any]"]) -> Iterator[Any]:
    """A seek may land inside a packet, and a recording may start or end inside one."""
    bad, failure, has_frames = 0, None, False
    for packet in packets:
        # Theora repeats a frame with an empty packet, which decoders refuse. One with no time ends the track.
        if not packet.size and (packet.pts is not None or packet.dts is not None):
            continue
        try:
            frames = packet.decode()
        except av.FFmpegError as error:
            bad, failure = bad + 1, error
            if bad > _MOST_BAD_PACKETS:
                raise
            continue
        if frames:
            bad, has_frames = 0, True
        yield from frames
    if failure and not has_frames:
        raise failure
