"""The drift indicator: how unlike training the recent windows are. csrc/drift.c works it out."""

from collections.abc import Sequence

from edgegas.events import Drift
from edgegas.native import ffi, fields_of, lib, new
from edgegas.signal.rules import Rules
from edgegas.signal.settings import SignalSettings
from edgegas.signal.window import Window

FEWEST_VERDICTS: int = lib.EG_FEWEST_VERDICTS


def drift_of_batch(anomalies: list[float], rules: Rules) -> float:
    """On the indicator's scale, for windows that are known to be of the model's gases."""
    given = new("eg_rules", fields_of("eg_rules", rules))
    return float(lib.eg_drift_of(given, anomalies, len(anomalies))) if anomalies else 0.0


class DriftIndicator:
    def __init__(self, signal: SignalSettings, anomalies: Sequence[float] = ()) -> None:
        self._signal = signal
        self._rules = new("eg_rules", fields_of("eg_rules", signal.rules))
        self.struct = ffi.new("eg_drift *")
        lib.eg_drift_begin(self.struct, self._rules, list(anomalies), len(anomalies))

    @property
    def anomalies(self) -> tuple[float, ...]:
        return tuple(ffi.unpack(self.struct.anomalies, self.struct.count))

    def add(self, window: Window, anomaly: float) -> list[Drift]:
        """Takes a final window."""
        if self._signal.has_onsets:
            has_moved = self._signal.has_moved(window.reference)
            is_known = lib.eg_drift_add_exposure(self.struct, anomaly, has_moved)
        else:
            levels = window.reference.tolist()
            is_known = lib.eg_drift_add_window(self.struct, anomaly, levels, len(levels))
        drift = self.struct.shown
        return [Drift(round(window.time_s, 3), round(drift, 2), drift >= 1)] if is_known else []
