"""What the writers of all tracks share."""

from abc import ABC, abstractmethod
from typing import Any

import av
from av.container import OutputContainer
from av.stream import Stream

from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.tags import clean_tags


class TrackWriter(ABC):
    """Writes one of the source's tracks to `stream`, with its flags and tags."""

    def __init__(self, output: OutputContainer, source: Stream, stream: Any, edits: Edits) -> None:
        self.output, self.stream = output, stream
        stream.disposition = source.disposition
        stream.metadata.clear()
        stream.metadata.update(clean_tags(source.metadata, edits))

    @abstractmethod
    def write(self, packet: "av.Packet[Any] | None", time: float | None) -> None:
        """Take a restamped packet, or None at the end."""
