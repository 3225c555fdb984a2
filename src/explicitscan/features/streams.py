"""The feature streams that every pipeline has. To add one, write its encoder and list it here."""

from dataclasses import dataclass
from typing import Any

from explicitscan.encoders.action import ActionEncoder
from explicitscan.encoders.audio import AudioEncoder
from explicitscan.encoders.base import Encoder, Reads
from explicitscan.encoders.flames import FlameEncoder
from explicitscan.encoders.text import TextEncoder
from explicitscan.encoders.video import VideoEncoder

#: A stream's model loads only if a head asks for the stream.
DEFAULT_STREAMS: dict[str, type[Encoder[Any]]] = {
    "video": VideoEncoder,
    "audio": AudioEncoder,
    "text": TextEncoder,
    "action": ActionEncoder,
    "flames": FlameEncoder,
}
#: The three that every `Fusion` gets.
MODALITIES = ("video", "audio", "text")


@dataclass(frozen=True)
class Stream:
    """An encoder under a name."""

    name: str
    encoder: Encoder[Any]

    @property
    def reads(self) -> Reads:
        """An encoder in a default one's place is given what that one would be."""
        return DEFAULT_STREAMS.get(self.name, self.encoder).reads

    def describe(self) -> dict[str, Any]:
        """What a head records of the stream that it was trained on."""
        return self.encoder.signature() | {"revision": self.encoder.revision, "parts": dict(self.encoder.parts)}

    def describe_briefly(self) -> dict[str, Any]:
        """The same for a message. It fetches nothing, since the model may not exist."""
        return self.encoder.signature() | {"revision": vars(self.encoder).get("revision")}

    def fits(self, described: dict[str, Any]) -> bool:
        """Whether a head that recorded `described` can read this stream."""
        signature = {key: value for key, value in described.items() if key not in ("revision", "parts")}
        if signature != self.encoder.signature():
            return False
        return described.get("revision") is None or described["revision"] == self.encoder.revision
