"""Drawings of ideas. They show no data."""

from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle

from recdiff_book.paper.figures import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED

Point = tuple[float, float]


def sheet(height: float) -> tuple[Figure, Axes]:
    """As wide as the text, with 14 units across and `height` up."""
    fig = plt.figure(figsize=(7, height / 2), layout="none")
    ax = fig.add_axes((0, 0, 1, 1), xlim=(0, 14), ylim=(0, height))
    ax.axis("off")
    return fig, ax


def label(ax: Axes, at: Point, text: str, **style: Any) -> None:
    centred: dict[str, Any] = {"ha": "center", "va": "center", "color": INK}
    ax.text(*at, text, **centred | style)


def box(ax: Axes, at: Point, text: str, colour: str = GREY, size: Point = (1.5, 0.8)) -> None:
    corner = at[0] - size[0] / 2, at[1] - size[1] / 2
    shape = "round,pad=0,rounding_size=0.12"
    ax.add_patch(FancyBboxPatch(corner, *size, shape, fc=to_rgba(colour, 0.18), ec=colour))
    label(ax, at, text)


def arrow(ax: Axes, *points: Point, colour: str = INK) -> None:
    """Along these points, with its head at the last."""
    ax.plot(*zip(*points[:-1], strict=True), color=colour, lw=1)
    style = {"arrowstyle": "-|>", "color": colour, "lw": 1, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", points[-1], points[-2], arrowprops=style)


def looped_denoiser() -> Figure:
    fig, ax = sheet(5)
    y = 2.5
    stages = {
        0.95: ("masked\nboard", GREY),
        3.0: ("embed", GREY),
        6.0: ("block", BLUE),
        8.7: ("predict\nevery cell", GREY),
        10.85: ("commit\nsome cells", ORANGE),
        13.05: ("full\nboard", GREY),
    }
    for x, (text, colour) in stages.items():
        box(ax, (x, y), text, colour, size=(1.7, 1.1))
    for left, right in pairwise(stages):
        arrow(ax, (left + 0.85, y), (right - 0.85, y))
    label(ax, (4.15, y + 0.25), "$e$")
    label(ax, (7.6, y - 0.3), "$h_R$")
    arrow(ax, (7.2, y), (7.2, 3.8), (4.75, 3.8), (4.75, y + 0.05), colour=BLUE)
    label(ax, (6, 4.4), "a loop: the same block again, $R$ times\nNothing is decided.", color=BLUE)
    arrow(ax, (10.85, y - 0.55), (10.85, 1.2), (0.95, 1.2), (0.95, y - 0.55), colour=RED)
    words = "a pass: the whole model again, $K$ times\nWhat is committed stays."
    label(ax, (6, 0.6), words, color=RED)
    return fig


def messages() -> Figure:
    """The four groups that one pair of a cell and a digit hears from."""
    fig, ax = sheet(5.4)
    side, left, top, (row, column, digit) = 0.46, 0.5, 4.5, (1, 4, 4)

    def square(x: float, y: float, colour: str, alpha: float = 0.4) -> None:
        ax.add_patch(
            Rectangle((x, y - side), side, side, fc=to_rgba(colour, alpha), ec=GREY, lw=0.3)
        )

    for r, c in (divmod(cell, 9) for cell in range(81)):
        groups = {BLUE: r == row, ORANGE: c == column, GREEN: (r // 3, c // 3) == (0, 1)}
        colour = next((colour for colour, holds in groups.items() if holds), "white")
        square(left + c * side, top - r * side, colour)
    for i in range(0, 10, 3):
        ax.hlines(top - i * side, left, left + 9 * side, INK, lw=1)
        ax.vlines(left + i * side, top - 9 * side, top, INK, lw=1)
    label(ax, (left + 4.5 * side, 4.95), "the digit 5, in each cell")
    for d in range(9):
        square(5.6, top - d * side, PURPLE)
        label(ax, (5.6 + side / 2, top - (d + 0.55) * side), str(d + 1))
    label(ax, (5.6 + side / 2, 4.95), "each digit,\nin one cell")
    for x, y in ((left + column * side, top - row * side), (5.6, top - digit * side)):
        square(x, y, INK, alpha=1)
        label(ax, (x + side / 2, y - 0.55 * side), "5", color="white", weight="bold")

    sums = {"row": BLUE, "column": ORANGE, "box": GREEN, "cell": PURPLE}
    for i, (group, colour) in enumerate(sums.items()):
        y = 4.05 - 1.08 * i
        box(ax, (8.7, y), f"sum over its {group}", colour, size=(3.1, 0.8))
        arrow(ax, (10.25, y), (11.4, 2.8 - 0.25 * i))
    box(ax, (12.55, 2.43), "new state of\n“5 in this cell”", INK, size=(2.3, 1.3))
    return fig


def rivals() -> Figure:
    """A small exact-cover problem, and what one option hears."""
    fig, ax = sheet(3.8)
    options = {"a b": 3.6, "c d": 5.8, "b c": 8.0, "a d e": 10.2, "e": 12.4}
    items = dict(zip("abcde", options.values(), strict=True))
    listener = "b c"
    for option, x in options.items():
        is_rival = set(option.split()) & set(listener.split())
        colour = BLUE if option == listener else ORANGE if is_rival else GREY
        box(ax, (x, 2.8), option, colour)
        for item in option.split():
            ends = (x, 2.4), (items[item], 1.0)
            if option == listener:
                arrow(ax, *reversed(ends), colour=BLUE)
            elif item in listener:
                arrow(ax, *ends, colour=ORANGE)
            else:
                ax.plot(*zip(*ends, strict=True), color=GREY, lw=0.5)
        if is_rival:
            label(ax, (x, 3.5), "listening" if option == listener else "a rival")
    for item, x in items.items():
        box(ax, (x, 0.6), item, size=(0.8, 0.8))
    label(ax, (0.6, 2.8), "options", ha="left")
    label(ax, (0.6, 0.6), "items", ha="left")
    return fig


def product_automaton() -> Figure:
    fig, ax = sheet(5.2)
    frame = "round,pad=0,rounding_size=0.2"
    ax.add_patch(FancyBboxPatch((3.1, 0.2), 5.3, 4.8, frame, fc="none", ec=GREY, ls="--"))
    label(ax, (5.75, 4.6), "together, one finite automaton")
    box(ax, (1.25, 2.3), "input bits,\none position\nat a time", size=(2.2, 1.7))
    box(ax, (5.9, 3.5), "the network,\nas tables", BLUE, size=(3.6, 1.2))
    box(ax, (5.9, 1.1), "the checker, which\nknows arithmetic", GREEN, size=(3.6, 1.2))
    for y in (3.5, 1.1):
        arrow(ax, (2.35, 2.3), (2.75, 2.3), (2.75, y), (4.1, y))
    arrow(ax, (5.2, 2.9), (5.2, 1.7), colour=BLUE)
    label(ax, (5.4, 2.3), "its answer's bit", ha="left", color=BLUE)
    arrow(ax, (8.4, 3.9), (9.3, 3.9))
    box(ax, (11.55, 3.9), "Search every state. In any,\nis the answer wrong?", size=(4.5, 1.3))
    outcomes = {
        10.35: ("no", "right at\nevery width", GREEN),
        12.75: ("yes", "a shortest\nfailing input", RED),
    }
    for x, (answer, meaning, colour) in outcomes.items():
        arrow(ax, (x, 3.25), (x, 1.75))
        label(ax, (x + 0.15, 2.5), answer, ha="left")
        box(ax, (x, 1.1), meaning, colour, size=(2.2, 1.3))
    return fig
