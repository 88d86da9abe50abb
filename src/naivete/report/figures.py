"""Plots and pictures in forms that a page can hold by itself."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from PIL import Image

from naivete.arrays import Array
from naivete.plot.style import SIZE

MAX_PICTURE_SIDE = 128
# Text stays text, so the browser's fonts draw it, in any script.
SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "naivete",
    "font.size": 10.5,
}


def svg(draw: Callable[..., Axes], *arguments: Any, height: float = SIZE[1]) -> Markup:
    """Return `draw(*arguments)` as an SVG element, in which matplotlib has escaped all text."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()  # The page looks the same whatever style the user has set.
        matplotlib.rcParams.update(SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((SIZE[0], height), layout="constrained")
        draw(*arguments, ax=figure.add_subplot())
        written = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(written, format="svg", transparent=True, metadata=no_metadata)
    opening, body = written.getvalue().split("<svg", 1)[1].split(">", 1)
    view_box = re.findall(r'viewBox="[^"]*"', opening)[0]
    # Each figure numbers its groups from 1, and a page's ids must differ.
    return Markup(f"<svg {view_box}>" + re.sub(r'<g id="[^"]*"', "<g", _compact(body)))


def _compact(body: str) -> str:
    """Spell paths to a tenth of a point, and their level and upright steps by one number.

    What has no effect is dropped, such as the fonts, which the page's style sets.
    """

    def path(match: re.Match[str]) -> str:
        steps, last = [], ["", ""]
        for command, *numbers in map(str.split, filter(str.strip, match[2].splitlines())):
            point = [f"{float(number):.1f}".removesuffix(".0") for number in numbers]
            if command != "L" or (point[0] != last[0] and point[1] != last[1]):
                steps.append(command + " ".join(point))
            elif point != last:
                steps.append(f"H{point[0]}" if point[1] == last[1] else f"V{point[1]}")
            last = point[-2:] or ["", ""]
        return f'{match[1]} d="{"".join(steps)}"'

    body = re.sub(r' transform="rotate\(-0 [^"]*"| font-family: [^;"]*;?|<g id="\w+"/>', "", body)
    return re.sub(r">\n\s*<", "><", re.sub(r'(<path(?: id="\w+")?) d="([^"]*)"', path, body))


def picture(shades: Array, colours: Colormap) -> str:
    """Return the address of a PNG that holds `shades`, from 0 to 1, in these colours."""
    image = Image.fromarray((255 * np.clip(shades, 0, 1)).round().astype(np.uint8))
    image.thumbnail((MAX_PICTURE_SIDE, MAX_PICTURE_SIDE))
    image.putpalette(colours(np.linspace(0, 1, 256), bytes=True)[:, :3].tobytes())
    written = io.BytesIO()
    image.save(written, "PNG")
    return "data:image/png;base64," + base64.b64encode(written.getvalue()).decode()
