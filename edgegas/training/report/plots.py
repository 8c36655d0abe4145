"""The reports' figures, as images that a page can hold inline."""

import base64
import io
import warnings
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from edgegas.model.card import Card
from edgegas.training.data.examples import final_windows
from edgegas.training.report.scoring import Score

# A label such as "$5" is text, and not mathematics.
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
}
_CURVES_PER_LABEL = 40
_LABELS_WITH_COLOURS = 10
"""After that, the colours repeat."""


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a glyph that the font lacks is drawn as a box
        figure.savefig(image, format="png", dpi=140)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()


def _figure(height: float) -> Figure:
    return Figure(figsize=(9, height), layout="constrained")


@rc_context(_STYLE)
def response_curves(score: Score, card: Card) -> str:
    signal, labels = card.signal, score.labels
    rows = -(-len(labels) // 3)
    figure = _figure(2.2 * rows + 0.3)
    panels = figure.subplots(
        rows, min(3, len(labels)), sharex=True, sharey=True, squeeze=False
    ).ravel()
    items = {outcome.item.name: outcome.item for outcome in score.outcomes}
    misjudged = {o.item.name for o in score.outcomes if o.likeliest != o.item.label}
    for panel, label in zip(panels, labels, strict=False):
        panel.set_title(label[:40])
        for item in [item for item in items.values() if item.label == label][:_CURVES_PER_LABEL]:
            wrong = item.name in misjudged and score.has_onsets
            for window in final_windows(item.recording, signal)[:3]:
                times = (np.arange(len(window.response)) - signal.lead) / signal.samples_per_s
                panel.plot(
                    times,
                    window.response.mean(axis=1),
                    color="C3" if wrong else "C0",
                    lw=0.7,
                    alpha=0.7,
                )
    for panel in panels[len(labels) :]:
        panel.set_visible(False)
    if score.has_onsets:
        panels[0].set_ylim(bottom=max(panels[0].get_ylim()[0], -panels[0].get_ylim()[1] / 5))
    figure.supxlabel("seconds" if signal.rate_hz else "samples")
    figure.supylabel("response (0.1 ≈ 10%)")
    return _data_url(figure)


@rc_context(_STYLE)
def channel_curves(score: Score, card: Card) -> str:
    """For each channel, each label's median response, or its readings if the smell stays."""
    signal = card.signal
    rows = -(-len(signal.channels) // 4)
    figure = _figure(1.8 * rows + 0.8)
    panels = figure.subplots(rows, min(4, len(signal.channels)), squeeze=False).ravel()
    items = {outcome.item.name: outcome.item for outcome in score.outcomes}.values()
    for label in score.labels[:_LABELS_WITH_COLOURS]:
        chosen = [item for item in items if item.label == label][:_CURVES_PER_LABEL]
        windows = [w for item in chosen for w in final_windows(item.recording, signal)]
        whole = [w for w in windows if len(w.response) == signal.window]
        if not whole:
            continue
        if score.has_onsets:
            x = (np.arange(signal.window) - signal.lead) / signal.samples_per_s
            curves = np.median([window.response for window in whole], axis=0)
        else:
            x = np.linspace(0, 100, len(whole))
            curves = np.array([window.reference for window in whole])
        for panel, channel, curve in zip(panels, signal.channels, curves.T, strict=False):
            y = curve if score.has_onsets else channel.reading(curve)
            panel.plot(x, y, lw=1, label=label[:20])
            panel.set_title(channel.name[:30])
    for panel in panels[len(signal.channels) :]:
        panel.set_visible(False)
    lines = panels[0].get_lines()
    figure.legend(
        lines,
        [str(line.get_label()) for line in lines],
        loc="outside upper center",
        ncols=5,
        frameon=False,
    )
    figure.supxlabel("seconds" if score.has_onsets else "% of the way through a label's recordings")
    figure.supylabel("response" if score.has_onsets else "reading")
    return _data_url(figure)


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
    figure = _figure(2.8)
    panel = figure.subplots()
    panel.plot(times, 100 * right / len(delays), label="right gas named")
    panel.plot(times, 100 * wrong / len(delays), color="C3", label="wrong gas named")
    panel.set(xlabel="seconds since the onset", ylabel="% of exposures", ylim=(-2, 102))
    panel.legend(frameon=False, loc="upper left")
    return _data_url(figure)


@rc_context(_STYLE)
def amounts(score: Score) -> str:
    shown = [each for each in score.amounts if each.pairs]
    rows = -(-len(shown) // 3)
    figure = _figure(3 * rows)
    panels = figure.subplots(rows, 3, squeeze=False).ravel()
    for panel, each in zip(panels, shown, strict=False):
        truth, value, low, high = np.array([(t, a.value, a.low, a.high) for t, a in each.pairs]).T
        # Equal amounts are set a little apart, so that their intervals can be told apart.
        x = truth * np.exp(np.linspace(-1, 1, len(truth)) * np.ptp(np.log(truth)) / 40)
        colours = np.where((low <= truth) & (truth <= high), "C0", "C3")
        panel.vlines(x, low, high, colors=list(colours), lw=0.6, alpha=0.5)
        panel.scatter(x, value, s=9, c=colours)
        panel.plot(*[[truth.min(), truth.max()]] * 2, color="0.4", lw=0.8)
        panel.set(title=each.gas[:40], xscale="log", yscale="log")
        panel.set(xlabel=f"true amount, {each.unit}", ylabel="estimate")
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    for panel in panels[len(shown) :]:
        panel.set_visible(False)
    return _data_url(figure)


@rc_context(_STYLE)
def history(card: Card) -> str:
    figure = _figure(2.8)
    left, right = figure.subplots(1, 2)
    numbers = np.arange(1, len(card.batches) + 1)
    series: dict[str, Sequence[float | None]] = {
        "before the update": [batch.accuracy_before for batch in card.batches],
        "after it": [batch.accuracy_after for batch in card.batches],
    }
    for name, values in series.items():
        left.plot(numbers, 100 * np.array(values, float), "o-", label=name)
    left.set(xlabel="batch", ylabel="% right on the batch", ylim=(0, 105))
    left.set_xticks(numbers[:: len(numbers) // 10 + 1])
    left.legend(frameon=False)
    shares = card.stages[-1].shares
    right.barh(
        list(shares), [100 * share for share in shares.values()], color=colormaps["tab10"](0)
    )
    right.invert_yaxis()
    right.set(xlabel="% of a final verdict")
    return _data_url(figure)
