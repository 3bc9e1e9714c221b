"""Draws ratios as an SVG chart: each bar grows from its target, to the right if it is better."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

WIDTH, TOP, ROW_HEIGHT = 1000, 56, 19
LABEL_CHARACTERS = 88
TARGET_X, DOUBLING_WIDTH, NOTE_X = 655, 36, 785
TICKS = {1 / 4: "1/4", 1 / 2: "1/2", 1: "target", 2: "2", 4: "4", 8: "8+"}
# The chart has a background of its own, as a page's theme need not be that of the reader's system.
STYLE = """
text { font: 12px Helvetica, Arial, sans-serif; fill: #1f2328 }
.paper { fill: #fff } .strong { font-weight: bold } .tick { text-anchor: middle }
.grid { stroke: #888; stroke-opacity: .25 } .target { stroke: #888 }
.met { fill: #2f81d6 } .missed { fill: #e0701a }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .paper { fill: #0d1117 } }
"""


@dataclass(frozen=True)
class Bar:
    section: str
    label: str
    note: str
    margin: float
    """How many times better than its target the ratio is."""
    met: bool


def draw_chart(bars: Sequence[Bar]) -> str:
    shapes, y = [], TOP
    for section, members in groupby(bars, lambda bar: bar.section):
        shapes.append(text(12, y + ROW_HEIGHT, section, "strong"))
        y += ROW_HEIGHT
        for bar in members:
            for number, line in enumerate(textwrap.wrap(bar.label, LABEL_CHARACTERS)):
                y += ROW_HEIGHT - 5 * (number > 0)
                shapes.append(text(32 if number else 20, y, line))
                if number == 0:
                    shapes += bar_at(y, bar)
        y += ROW_HEIGHT // 2
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 8}" width="{WIDTH}">',
            f"<style>{STYLE}</style>",
            '<rect class="paper" width="100%" height="100%" rx="6"/>',
            text(12, 22, "Each ratio against its target", "strong"),
            text(TARGET_X, 22, "times better than the target", "tick"),
            *scale(y),
            *shapes,
            "</svg>\n",
        ]
    )


def scale(bottom: int) -> list[str]:
    shapes = []
    for margin, name in TICKS.items():
        x, style = x_of(margin), "target" if margin == 1 else "grid"
        shapes.append(text(x, TOP - 12, name, "tick"))
        shapes.append(f'<path class="{style}" d="M{x} {TOP - 6}V{bottom}"/>')
    return shapes


def bar_at(y: int, bar: Bar) -> list[str]:
    length = max(abs(x_of(bar.margin) - TARGET_X), 2)
    left, style = (TARGET_X, "met") if bar.met else (TARGET_X - length, "missed")
    return [
        f'<rect class="{style}" x="{left}" y="{y - 10}" width="{length}" height="12"/>',
        text(NOTE_X, y, bar.note, "" if bar.met else "strong"),
    ]


def x_of(margin: float) -> int:
    return TARGET_X + round(DOUBLING_WIDTH * math.log2(min(max(margin, min(TICKS)), max(TICKS))))


def text(x: int, y: int, words: str, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    return f'<text x="{x}" y="{y}"{attribute}>{escape(words)}</text>'
