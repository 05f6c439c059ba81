"""Charts as inline SVG, for pages that must open offline."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from clickworth.rendering.html import render

_WIDTH, _HEIGHT = 720, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 700, 12, 332
_COLUMNS_BOX = {"width": 500, "height": 190, "left": 56, "bottom": 162}
_MOST_STEPS, _MOST_LABELS, _WIDEST_COLUMN = 5, 6, 56
# After the accent come Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0b6b63", "#d55e00", "#0072b2", "#e69f00", "#cc79a7", "#56b4e9", "#7a5195", "#8c6d31")
_GREYS = ("#3d4752", "#9aa4af")


@dataclass(frozen=True)
class Line:
    """One labelled line of a chart."""

    label: str
    points: Sequence[tuple[float, float]]
    is_reference: bool = False
    """A baseline or an ideal: drawn dashed and grey."""


@dataclass(frozen=True)
class Axis:
    """Runs from zero to a round number past the largest value."""

    title: str
    form: str = "{:.0%}"


def line_chart(lines: Sequence[Line], x: Axis, y: Axis) -> Markup:
    """A figure with its legend, to place in a template. The first line is drawn boldest, on top."""
    x_ticks = _ticks(max(across for line in lines for across, _ in line.points))
    y_ticks = _ticks(max(up for line in lines for _, up in line.points))

    def left(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * value / x_ticks[-1], 1)

    def top(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * value / y_ticks[-1], 1)

    drawn = []
    for place, line in enumerate(lines):
        palette = _GREYS if line.is_reference else _COLOURS
        earlier = sum(other.is_reference == line.is_reference for other in lines[:place])
        drawn.append(
            {
                "label": line.label,
                "points": " ".join(f"{left(across)},{top(up)}" for across, up in line.points),
                "colour": palette[earlier % len(palette)],
                "dashes": "6 4" if line.is_reference else "none",
                "width": 1.6 if place else 3,
            }
        )
    return Markup(
        render(
            "rendering/templates/chart.html",
            lines=drawn,
            x=x,
            y=y,
            x_ticks=[(left(tick), x.form.format(tick)) for tick in x_ticks],
            y_ticks=[(top(tick), y.form.format(tick)) for tick in y_ticks],
            box={"width": _WIDTH, "height": _HEIGHT, "left": _LEFT, "right": _RIGHT, "bottom": _BOTTOM},
        )
    )


def column_chart(
    values: Sequence[tuple[str, float | None]], y: Axis, write: Callable[[float], str]
) -> Markup:
    """A small figure with a column for each labelled value, which `write` words for its tooltip."""
    box, ticks = _COLUMNS_BOX, _ticks(max(max(value or 0 for _, value in values), 0))
    slot = (box["width"] - box["left"] - _TOP) / len(values)

    def top(value: float) -> float:
        return round(box["bottom"] - (box["bottom"] - _TOP) * max(value, 0) / ticks[-1], 1)

    columns = [
        {
            "label": label,
            "text": "none" if value is None else write(value),
            "middle": round(box["left"] + slot * (place + 0.5), 1),
            "top": top(value or 0),
        }
        for place, (label, value) in enumerate(values)
    ]
    return Markup(
        render(
            "rendering/templates/columns.html",
            columns=columns,
            width=round(min(0.7 * slot, _WIDEST_COLUMN)),
            every=math.ceil(len(values) / _MOST_LABELS),
            y=y,
            y_ticks=[(top(tick), y.form.format(tick)) for tick in ticks],
            box=box,
        )
    )


def _ticks(largest: float) -> list[float]:
    largest = largest or 1
    power = 10.0 ** math.floor(math.log10(largest / _MOST_STEPS))
    step = next(power * unit for unit in (1, 2, 5, 10) if round(largest / (power * unit), 6) <= _MOST_STEPS)
    return [step * count for count in range(math.ceil(round(largest / step, 6)) + 1)]
