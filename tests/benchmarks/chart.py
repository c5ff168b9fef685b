"""All ratios on `cpu` against their goals, as SVG. It follows the reader's choice of a light or a dark scheme."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

import any_size
from comparisons import goal_against_fastest, group_means
from results import Results

WIDTH, LEFT, RIGHT, TOP, LINE = 820, 250, 70, 78, 17

# Its own background, since a page's scheme may differ from the browser's. Blue and orange suit the colour-blind too.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.strong { font-weight: 600 } .page { fill: #fff } .grid { stroke: #d8dee4 } .even { stroke: #8c959f }
.goal { stroke: #1f2328; stroke-width: 2 } .met { fill: #3b82d6 } .missed { fill: #e8730c }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .grid { stroke: #30363d } .goal { stroke: #e6edf3 }
}
"""


@dataclass(frozen=True)
class Bar:
    group: str
    name: str
    ratio: float
    goal: float


def bars_of(results: Results) -> list[Bar]:
    measurements = [each for each in results.measurements if "cpu" in each.devices]
    bars = []
    for group, members in groupby(measurements, lambda each: each.group):
        bars += [Bar(group.name, each.row.name, each.ratio("cpu"), goal_against_fastest(each)) for each in members]
        bars += [Bar(group.name, "mean", mean, goal) for of, mean, goal in group_means(measurements) if of == group]
    for row, duels in results.records_of(any_size.PART).items():
        name = f"{row}, {any_size.LEAST_SHARE:.0%} reach"
        bars.append(Bar(any_size.PART.name, name, any_size.deciding_ratio(duels), any_size.LEAST_RATIO))
    return bars


def text(x: float, y: float, content: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}" class="{style}">{escape(content)}</text>'


def upright(x: float, top: float, bottom: float, style: str) -> str:
    return f'<line x1="{x:.1f}" x2="{x:.1f}" y1="{top}" y2="{bottom}" class="{style}"/>'


def block(start: float, end: float, y: float, style: str) -> str:
    width = max(abs(end - start), 1.5)
    return f'<rect x="{min(start, end):.1f}" y="{y - 5}" width="{width:.1f}" height="10" class="{style}"/>'


def legend() -> list[str]:
    return [
        text(12, 18, "Speed on cpu, untuned, as a multiple of the fastest peer's", style="strong"),
        *(block(12, 32, 40, "met"), text(38, 40, "meets its goal")),
        *(block(142, 162, 40, "missed"), text(168, 40, "misses it")),
        *(upright(246, 33, 47, "goal"), text(254, 40, "goal")),
    ]


def draw(bars: Sequence[Bar]) -> str:
    """Bars start at a ratio of 1, on a logarithmic axis."""
    powers = [0.0, *(math.log2(value) for bar in bars for value in (bar.ratio, bar.goal))]
    low, high = math.ceil(min(powers)) - 1, math.floor(max(powers)) + 1

    def x(ratio: float) -> float:
        return LEFT + (math.log2(ratio) - low) / (high - low) * (WIDTH - LEFT - RIGHT)

    shapes, y = [], TOP
    for group, members in groupby(bars, lambda bar: bar.group):
        shapes.append(text(12, y + 6, group, style="strong"))
        y += LINE + 6
        for bar in members:
            is_met = bar.ratio >= bar.goal
            shapes += [text(24, y, bar.name), block(x(1), x(bar.ratio), y, "met" if is_met else "missed")]
            shapes.append(upright(x(bar.goal), y - 7, y + 7, "goal"))
            shapes.append(text(WIDTH - 16, y, f"{bar.ratio:.2f}", "end", "" if is_met else "strong"))
            y += LINE

    height, axes = y + 24, []
    for tick in (2.0**power for power in range(low, high + 1)):
        axes.append(upright(x(tick), TOP - 4, y - 4, "even" if tick == 1 else "grid"))
        axes += [
            text(x(tick), at, f"{tick:g}" if tick >= 1 else f"1/{1 / tick:g}", "middle") for at in (TOP - 14, y + 6)
        ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" role="img">'
    page = f'<rect width="{WIDTH}" height="{height}" class="page"/>'
    return "\n".join([head, f"<style>{STYLE}</style>", page, *legend(), *axes, *shapes, "</svg>", ""])
