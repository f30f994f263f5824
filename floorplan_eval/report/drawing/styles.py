"""How each kind of element looks under each verdict, and the legend that says so."""

from __future__ import annotations

from enum import IntEnum

from floorplan_eval.report.drawing import figure as colours
from floorplan_eval.report.drawing.figure import FAINT, INK, PAPER, Figure, Style, Text, polygon


class Verdict(IntEnum):
    """In the order of drawing, so that errors lie on top."""

    TRUTH = 0
    PREDICTED = 1  # where no outcomes were computed
    MATCHED = 2
    MISNAMED = 3
    MISSED = 4
    SPURIOUS = 5


class Kind(IntEnum):
    ROOM = 0
    WALL = 1
    DOOR = 2
    WINDOW = 3
    OPENING = 4


_GREY = "#aab2bb"
_LOOKS = {  # line, dashes, tint
    Verdict.TRUTH: (_GREY, (), _GREY),
    Verdict.PREDICTED: (INK, (), colours.SKY),
    Verdict.MATCHED: (colours.BLUE, (), colours.SKY),
    Verdict.MISNAMED: (INK, (7, 2, 2, 2), colours.YELLOW),
    Verdict.MISSED: (colours.VERMILLION, (7, 3), colours.ORANGE),
    Verdict.SPURIOUS: (colours.PURPLE, (2.5, 2), colours.PURPLE),
}
SYMBOLS = {
    Kind.DOOR: polygon(16, 7.5),
    Kind.WINDOW: polygon(4, 9.5, 0.5),
    Kind.OPENING: polygon(4, 9.5),
}
CAPTION_COLOURS = [
    FAINT,
    FAINT,
    FAINT,
    INK,
    "#9c4400",
    "#8f2f68",
]  # by verdict; dark enough to read
_NAMES = {Verdict.MISNAMED: "wrong label or type"}


def _style(kind: Kind, verdict: Verdict) -> Style:
    line, dash, tint = _LOOKS[verdict]
    if kind is Kind.ROOM:
        opacity = 0.2 if dash else 0.08
        return Style(line, 2 if dash else 1, dash, tint, opacity)
    if kind is Kind.WALL and verdict is Verdict.TRUTH:
        return Style(_GREY, 1, fill=_GREY)  # the rectangle, where the others are centre lines
    if kind is Kind.WALL:
        return Style(line, 4.5 if dash else 2, dash)
    fill = tint if verdict is Verdict.MISNAMED or not dash else PAPER
    return Style(line, 3 if dash else 1.5, dash, fill, symbol=SYMBOLS[kind])


STYLES = [_style(kind, verdict) for kind in Kind for verdict in Verdict]
LEGEND_HEIGHT = 32


def add_legend(figure: Figure, *, judged: bool) -> None:
    """Along the bottom, over whatever is there."""
    width, height = figure.size
    figure.box(Style(fill=PAPER), 1j * (height - LEGEND_HEIGHT), width, LEGEND_HEIGHT)
    at = 14 + 1j * (height - LEGEND_HEIGHT / 2)
    shown = [Verdict.TRUTH, *(list(Verdict)[2:] if judged else [Verdict.PREDICTED])]
    for verdict in shown:
        line, dash, _ = _LOOKS[verdict]
        name = _NAMES.get(verdict, verdict.name.lower())
        figure.line(Style(line, 6 if verdict is Verdict.TRUTH else 3, dash), at, at + 27)
        figure.texts.append(Text(at + 33, name, colour=FAINT))
        at += 52 + 6.2 * len(name)
    for kind in SYMBOLS:
        name = "other" if kind is Kind.OPENING else kind.name.lower()
        figure.line(Style(FAINT, 1.5, fill=PAPER, symbol=SYMBOLS[kind]), at + 8)
        figure.texts.append(Text(at + 21, name, colour=FAINT))
        at += 40 + 6.4 * len(name)
