"""The drawing behind a plan, cut to the picture's frame and faded."""

from __future__ import annotations

import io
from functools import lru_cache
from pathlib import Path

from PIL import Image

from floorplan_eval import limits
from floorplan_eval.report.drawing.figure import PAPER
from floorplan_eval.report.drawing.frame import HEIGHT, WIDTH

_FADED = [255 - (255 - grey) * 2 // 5 for grey in range(256)]


def backdrop(path: str, size: tuple[float, float], middle: complex, scale: float) -> bytes | None:
    """A JPEG of the whole frame, or None if the file is no readable picture.

    The drawing spans `size` in the plan's units, or its own pixels if that is (0, 0).
    """
    try:
        file = Path(path).expanduser()
        return _cut(file, file.stat().st_mtime_ns, size, middle, scale) if file.is_file() else None
    except (OSError, ValueError, SyntaxError, RuntimeError, Image.DecompressionBombError):
        return None


@lru_cache(maxsize=64)  # the same few plans are drawn every epoch
def _cut(
    file: Path, changed: int, size: tuple[float, float], middle: complex, scale: float
) -> bytes | None:
    with Image.open(file) as opened:
        if opened.width * opened.height > limits.IMAGE_PIXELS:
            return None
        width, height = (side * scale for side in (size if size[0] else opened.size))
        opened.thumbnail((max(width, 1), max(height, 1)))
        drawing = Image.new("RGBA", opened.size, PAPER)
        drawing.alpha_composite(opened.convert("RGBA"))
    corner = middle * scale - complex(WIDTH, HEIGHT) / 2
    across, down = drawing.width / width, drawing.height / height
    placing = (across, 0, corner.real * across, 0, down, corner.imag * down)
    framed = drawing.convert("L").transform(
        (WIDTH, HEIGHT), Image.Transform.AFFINE, placing, Image.Resampling.BILINEAR, fillcolor=255
    )
    jpeg = io.BytesIO()
    framed.point(_FADED).save(jpeg, "JPEG", quality=70)
    return jpeg.getvalue()
