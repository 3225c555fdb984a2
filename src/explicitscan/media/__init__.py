"""A source becomes upright frames, 16 kHz sound and subtitles on one clock. Only this layer knows PyAV."""

from explicitscan.media.base import SAMPLE_RATE, Frame, Media, Sound
from explicitscan.media.clip import Clip
from explicitscan.media.live.feed import Feed
from explicitscan.media.opening import MediaSource, open_media

__all__ = ["SAMPLE_RATE", "Clip", "Feed", "Frame", "Media", "MediaSource", "Sound", "open_media"]
