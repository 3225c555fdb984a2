"""Writing a single image."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from av.sidedata.sidedata import Type as SideDataType
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from explicitscan.media.file import FileMedia
from explicitscan.media.picture import Geometry
from explicitscan.rewriting.blur import blur
from explicitscan.rewriting.edits import Edits
from explicitscan.rewriting.picture import first_frame


def write_still(media: FileMedia, path: Path, format: str, edits: Edits, mark: str) -> None:
    """Write the examined pixels, upright. Thumbnails, other pages and appended videos stay behind with the bytes."""
    frame = first_frame(media)
    transparent = frame.format.has_palette or any(component.is_alpha for component in frame.format.components)
    pixels: np.ndarray = frame.to_ndarray(format="rgba" if transparent and format == "PNG" else "rgb24")
    with media.open() as container:
        geometry = Geometry.of(frame, media.picture_stream(container))
    if geometry.pixel_aspect != 1:
        pixels = cv2.resize(pixels, (round(frame.width * geometry.pixel_aspect), frame.height))
    pixels = geometry.upright(blur(pixels) if edits.blur else pixels)
    profile = frame.side_data.get(SideDataType.ICC_PROFILE)
    colours = bytes(profile) if profile else b""
    # A grey or CMYK profile no longer describes these pixels.
    options: dict[str, Any] = {"icc_profile": colours} if colours[16:20] == b"RGB " else {}
    if format == "PNG":
        options["pnginfo"] = PngInfo()
        options["pnginfo"].add_text("Software", mark)
    else:
        options |= {"quality": 95, "comment": mark}
    Image.fromarray(pixels).save(path, format, **options)
