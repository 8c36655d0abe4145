"""The reports' figures, as images that a page can hold inline. Each is as wide as a phone."""

import base64
import io
import warnings
from collections import defaultdict
from itertools import chain
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator

from edgegas.arrays import Floats
from edgegas.model.card import Card
from edgegas.model.smell_map import SmellMap
from edgegas.model.watch import Watch
from edgegas.training.amounts.score import AmountScore
from edgegas.training.data.examples import final_windows
from edgegas.training.report.scoring import Score
from edgegas.training.report.sittings import Measure

# A label such as "$5" is text, and not mathematics.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
_WIDTH_INCHES = 3.3
_CURVES_PER_LABEL = 40
_MOST_PIECES = 24
_LABELS_WITH_COLOURS = 10
"""After that, the colours repeat."""


def _panel(height: float = 2.3) -> Axes:
    return Figure(figsize=(_WIDTH_INCHES, height), layout="constrained").add_subplot()


def _data_url(panel: Axes) -> str:
    image = io.BytesIO()
    assert isinstance(panel.figure, Figure)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a glyph that the font lacks is drawn as a box
        panel.figure.savefig(image, format="png", dpi=200)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def _logarithmic(axis: Axis) -> None:
    """With a few round numbers, however little or much it spans."""
    low, high = axis.get_view_interval()
    steps = (1, 3) if high / low < 300 else (1,)
    axis.set_major_locator(MaxNLocator(3) if high / low < 10 else LogLocator(subs=steps))
    axis.set_major_formatter(EngFormatter(sep="") if high > 1e4 else "{x:g}")
    axis.set_minor_formatter("")


@rc_context(_STYLE)
def by_sitting(measure: Measure) -> str:
    count = len(measure.by_label)
    panel = _panel(0.9 + count * (0.55 if count <= _LABELS_WITH_COLOURS else 0.2))
    for row, sittings in enumerate(measure.by_label.values()):
        heights = row + np.linspace(-0.45, 0.45, len(sittings) + 2)[1:-1]
        panel.hlines(heights, sittings[:, 0], sittings[:, 2], color=f"C{row}", lw=0.7, alpha=0.6)
        panel.scatter(sittings[:, 1], heights, s=7, color=f"C{row}")
    panel.set_yticks(range(count), [label[:16] for label in measure.by_label])
    panel.set(title=measure.channel[:30], xlabel=measure.what, ylim=(count - 0.5, -0.5))
    if measure.is_logarithmic:
        panel.set_xscale("log")
        _logarithmic(panel.xaxis)
    return _data_url(panel)


@rc_context(_STYLE)
def smell_map(drawn: SmellMap) -> str:
    panel = _panel(_WIDTH_INCHES)
    labels = sorted({patch.label for patch in drawn.patches})
    for number, label in enumerate(labels):
        colour, own = f"C{number}", [patch.dots for patch in drawn.patches if patch.label == label]
        for x, y in map(np.transpose, own):
            panel.fill(x, y, color=colour, alpha=0.2, lw=5, joinstyle="round")
            panel.scatter(x, y, s=2, color=colour)
        size = 9 if len(labels) <= _LABELS_WITH_COLOURS else 4
        centre = tuple(np.median(np.vstack(own), axis=0))
        panel.annotate(
            label[:16], centre, (0, size), textcoords="offset points", ha="center", size=size
        )
    panel.invert_yaxis()  # as on the page
    panel.set_axis_off()
    return _data_url(panel)


@rc_context(_STYLE)
def response_curves(score: Score) -> dict[str, str]:
    """By label, on one scale."""
    signal = score.card.signal
    misjudged = {o.item.name for o in score.outcomes if o.likeliest != o.item.label}
    curves: dict[str, list[tuple[Floats, bool]]] = defaultdict(list)
    for item in score.items:
        if len(curves[item.label]) < _CURVES_PER_LABEL:
            windows = final_windows(item.recording, signal)
            curves[item.label] += [
                (window.response.mean(axis=1), item.name in misjudged) for window in windows
            ]
    top = 1.05 * max((curve.max() for curve, _ in chain(*curves.values())), default=1)
    images = {}
    for label, own in sorted(curves.items()):
        panel = _panel()
        for curve, is_wrong in own:
            colour = "C3" if is_wrong else "C0"
            panel.plot(_times_s(len(curve), score), curve, color=colour, lw=0.7, alpha=0.7)
        panel.set(title=label[:30], xlabel="seconds", ylabel="response (0.1 ≈ 10%)")
        panel.set_ylim(-top / 10, top)
        images[label] = _data_url(panel)
    return images


@rc_context(_STYLE)
def channel_curves(score: Score) -> dict[str, str]:
    """By channel, each label's median response."""
    signal, medians = score.card.signal, {}
    for label in score.labels[:_LABELS_WITH_COLOURS]:
        chosen = [item for item in score.items if item.label == label][:_CURVES_PER_LABEL]
        windows = [w for item in chosen for w in final_windows(item.recording, signal)]
        if whole := [w.response for w in windows if len(w.response) == signal.window]:
            medians[label[:14]] = np.median(whole, axis=0)
    images = {}
    for c, channel in enumerate(signal.channels):
        panel = _panel(2.7)
        times_s = _times_s(signal.window, score)
        lines = [panel.plot(times_s, median[:, c], lw=1)[0] for median in medians.values()]
        panel.set(title=channel.name[:30], xlabel="seconds", ylabel="response")
        style = {"frameon": False, "fontsize": 7, "ncols": 3, "columnspacing": 1}
        panel.figure.legend(lines, list(medians), loc="outside lower center", **style)
        images[channel.name] = _data_url(panel)
    return images


def _times_s(count: int, score: Score) -> Floats:
    return (np.arange(count) - score.card.signal.lead) / score.card.signal.samples_per_s


@rc_context(_STYLE)
def accuracy_over_time(score: Score) -> str:
    delays = [[v.time_s - (v.onset_s or 0) for v in o.verdicts] for o in score.outcomes]
    times = np.linspace(0, 1.05 * max(chain(*delays), default=1), 200)
    right, wrong = np.zeros((2, len(times)))
    for outcome, verdict_delays in zip(score.outcomes, delays, strict=True):
        gases = np.array([None, *(verdict.gas for verdict in outcome.verdicts)])
        standing = gases[np.searchsorted(verdict_delays, times, "right")]
        right += standing == outcome.item.label
        wrong += [gas not in (None, outcome.item.label) for gas in standing]
    panel = _panel()
    panel.plot(times, 100 * right / len(delays), label="right gas")
    panel.plot(times, 100 * wrong / len(delays), color="C3", label="wrong gas")
    panel.set(xlabel="seconds since the onset", ylabel="% of exposures", ylim=(-2, 102))
    panel.legend(frameon=False, loc="upper left")
    return _data_url(panel)


@rc_context(_STYLE)
def amounts(score: AmountScore) -> str:
    truth, value, low, high = np.array([(t, a.value, a.low, a.high) for t, a in score.pairs]).T
    # Equal amounts are set a little apart, so that their intervals can be told apart.
    x = truth * np.exp(np.linspace(-1, 1, len(truth)) * np.ptp(np.log(truth)) / 40)
    colours = np.where((low <= truth) & (truth <= high), "C0", "C3")
    panel = _panel(3)
    panel.vlines(x, low, high, colors=list(colours), lw=0.6, alpha=0.5)
    panel.scatter(x, value, s=9, c=colours)
    panel.plot(*[[truth.min(), truth.max()]] * 2, color="0.4", lw=0.8)
    panel.set(title=score.gas[:30], xscale="log", yscale="log")
    panel.set(xlabel=f"true amount, {score.unit}", ylabel="estimate")
    _logarithmic(panel.xaxis)
    _logarithmic(panel.yaxis)
    return _data_url(panel)


@rc_context(_STYLE)
def grades_over_time(score: Score) -> dict[str, str]:
    """By piece: its true grade, and the one that was given."""
    grades, pieces = score.card.grades, defaultdict(list)
    for outcome in score.outcomes:
        item = outcome.item
        if item.label in grades and outcome.verdicts:
            verdict = outcome.verdicts[-1]
            point = item.began_s + verdict.time_s, grades.index(item.label), verdict.grade
            pieces[item.piece].append(point)
    images = {}
    for piece, points in sorted(pieces.items())[:_MOST_PIECES]:
        times_s, truth, given = np.array(sorted(points, key=lambda point: point[0]), float).T
        hours, panel = (times_s - times_s[0]) / 3600, _panel(1.8)
        panel.plot(hours, truth, color="0.6", lw=4, alpha=0.5, drawstyle="steps-post")
        panel.scatter(hours, given, s=3, zorder=3)
        panel.set_yticks(range(len(grades)), [grade[:12] for grade in grades])
        panel.set(title=piece[:30], xlabel="hours", ylim=(-0.2, len(grades) - 0.8))
        images[piece] = _data_url(panel)
    return images


@rc_context(_STYLE)
def hourly_rises(watch: Watch) -> str:
    rises, panel = np.exp(np.hstack([air.rises for air in watch.air])), _panel()
    panel.scatter(np.arange(len(rises)), rises, s=4)
    panel.axhline(np.exp(watch.sudden), color="C3", lw=1, ls="--")
    panel.set(xlabel="hours of usual air", ylabel="factor against the last half hour")
    return _data_url(panel)


@rc_context(_STYLE)
def history(card: Card) -> str:
    numbers = np.arange(1, len(card.batches) + 1)
    series = {
        "before the update": [batch.named_before for batch in card.batches],
        "after it": [batch.named_after for batch in card.batches],
    }
    panel = _panel()
    for name, namings in series.items():
        shares = np.array([naming and naming.right for naming in namings], float)
        panel.plot(numbers, 100 * shares, "o-", label=name)
    panel.set(xlabel="batch", ylabel="% named rightly", ylim=(-5, 105))
    panel.set_xticks(numbers[:: len(numbers) // 10 + 1])
    panel.legend(frameon=False)
    return _data_url(panel)


@rc_context(_STYLE)
def shares(card: Card) -> str:
    parts = card.stages[-1].shares
    panel = _panel()
    panel.barh(list(parts), [100 * share for share in parts.values()])
    panel.invert_yaxis()
    panel.set(xlabel="% of a final verdict")
    return _data_url(panel)
