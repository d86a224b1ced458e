"""Drawing a position as SVG, for notebooks."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from itertools import groupby

_CELL = 24.0
_MOST_WIDTH, _MOST_HEIGHT = 720.0, 480.0
# Lines between cells that are any smaller would hide them.
_LEAST_RULED = 5.0
_CAPTION_HEIGHT = 22.0


def svg(rows: tuple[int, ...], winning: Iterable[tuple[int, int]] = (), caption: str = "") -> str:
    """The bar's outline, with a cross on the poison and a dot on each winning bite. A long side is squeezed to fit."""
    width, height = max(rows, default=0), len(rows)
    across, down = min(_CELL, _MOST_WIDTH / max(width, 1)), min(_CELL, _MOST_HEIGHT / max(height, 1))
    runs = [(length, sum(1 for _ in run)) for length, run in groupby(rows)]
    outline = "".join(f"H{length * across:.1f}v{count * down:.2f}" for length, count in runs)
    parts = [f'<path d="M0 0{outline}H0Z" fill="#8b5a36" stroke="#4a2c17"/>']

    rules = ""
    if down >= _LEAST_RULED:
        rules += "".join(f"M0 {row * down:.1f}H{length * across:.1f}" for row, length in enumerate(rows))
    if across >= _LEAST_RULED:
        for col in range(width):
            rules += f"M{col * across:.1f} 0V{sum(count for length, count in runs if length > col) * down:.1f}"
    parts.append(f'<path d="{rules}" stroke="#4a2c17"/>')

    if rows:
        cross = f"M{across / 2 - 6:.1f} {down / 2 - 6:.1f}l12 12m0 -12l-12 12"
        parts.append(f'<path d="{cross}" stroke="#f2e6d8" stroke-width="2.5"/>')
    for row, col in winning:
        centre = f'cx="{(col + 0.5) * across:.1f}" cy="{(row + 0.5) * down:.1f}"'
        parts.append(f'<circle {centre} r="7" fill="#ffc933" stroke="#1a1a1a"><title>({row},{col})</title></circle>')
    if caption:
        # This grey reads on a light theme and on a dark one.
        style = 'font-family="sans-serif" font-size="13" fill="#808080"'
        parts.append(f'<text y="{height * down + _CAPTION_HEIGHT:.1f}" {style}>{escape(caption)}</text>')

    right = max(width * across, 7.0 * len(caption)) + 16
    bottom = height * down + (_CAPTION_HEIGHT if caption else 0) + 16
    size = f'width="{right:.0f}" height="{bottom:.0f}" viewBox="-8 -8 {right:.0f} {bottom:.0f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size}>{"".join(parts)}</svg>'
