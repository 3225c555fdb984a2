"""Keeping a picture's high dynamic range when it is encoded again."""

import struct

import av
from av.sidedata.sidedata import Type as SideDataType
from av.video.reformatter import ColorTrc


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)


def x264_settings(frame: av.VideoFrame) -> list[str]:
    return _settings(frame, "mastering-display", "cll")


def x265_settings(frame: av.VideoFrame) -> list[str]:
    return ["log-level=error", *_settings(frame, "master-display", "max-cll")]


def _settings(frame: av.VideoFrame, display_name: str, level_name: str) -> list[str]:
    """HDR10's mastering display and light levels. PyAV can't hand them to an encoder as side data."""
    settings = []
    if mastering := frame.side_data.get(SideDataType.MASTERING_DISPLAY_METADATA):
        # AVMasteringDisplayMetadata: ten fractions, and two flags that say which of them are set.
        *parts, has_primaries, has_luminance = struct.unpack_from("22i", bytes(mastering))
        values = [top / (bottom or 1) for top, bottom in zip(parts[::2], parts[1::2], strict=True)]
        if has_primaries or has_luminance:
            red, green, blue, white = (f"({values[i] * 50_000:.0f},{values[i + 1] * 50_000:.0f})" for i in (0, 2, 4, 6))
            light = f"({values[9] * 10_000:.0f},{values[8] * 10_000:.0f})"
            settings.append(f"{display_name}=G{green}B{blue}R{red}WP{white}L{light}")
    if level := frame.side_data.get(SideDataType.CONTENT_LIGHT_LEVEL):
        settings.append("{}={},{}".format(level_name, *struct.unpack_from("2I", bytes(level))))
    return settings
