"""Switches off each rule in turn, in a copy of the package, and names a test that then fails.

python tools/study_rules.py [RULE...]

A rule that no test needs should get one, from a real recording or a promise, or be deleted.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import DATA

ROOT = Path(__file__).parent.parent
NEVER, NONE = 10**6, 1e-5
OFF = {
    **dict.fromkeys(("ticks_to_settle", "swings", "noisy_times", "cycle_repeats"), NEVER),
    **dict.fromkeys(("steady_at_once", "steady_over_longer", "settled_move"), NEVER),
    **dict.fromkeys(("heaters_move", "sudden_rise", "fading_lead", "suspect_share"), NEVER),
    **dict.fromkeys(("spike", "steady_spike", "exposed_again_above", "most_hidden_drift"), NEVER),
    **dict.fromkeys(("trough_depth", "second_rise", "most_leftover", "stalled_minutes"), NEVER),
    **dict.fromkeys(("cycle_on_time", "cycle_alike", "cycle_rest", "cycle_overdue"), NEVER),
    **dict.fromkeys(("still_on", "held_level", "held_fall", "drifted_level", "arriving"), NEVER),
    **dict.fromkeys(("persistent", "reach", "widens_from", "unlike_from"), NEVER),
    **dict.fromkeys(("suspect_stride", "noisy_looks", "swing_ripples", "back_at_rest"), 1),
    **dict.fromkeys(("provisional_anomaly", "due_anomaly", "creep_strides"), 1),
    **dict.fromkeys(("spread_of_drift", "unnoticed_ageing"), 1 + NONE),
    **dict.fromkeys(("moved_clean_air", "standing_move", "railed_s"), NEVER),
    **dict.fromkeys(("gas_share", "known_for_s", "dead_below", "collapse"), NEVER),
    "suspect_below": 1 + NONE,
    "hidden_drift_per_s": 1e-12,
    "hold_share": 0.25,
}
"""Any other rule is off at `NONE`."""
OWN_TESTS = ("signal/test_signal_rules", "model/test_naming_rules")
PUFFS = ("signal/test_all_clear", "signal/test_monitor", "model/test_names", "stories/test_arrays")
STEADY = ("model/test_steady_all_clear", "stories/test_steady", "model/test_strangers")
TESTS = {
    "Clean air": (*PUFFS[:2], "stories/test_rezero"),
    "Faults": (*PUFFS[:2], "signal/test_scans"),
    "Naming a puff": ("model/test_names", "signal/test_monitor"),
    "Smells that stay": STEADY,
    "Drift": ("model/test_drift", "model/test_names"),
    "Amounts": ("stories/test_amounts",),
}
"""By section. Any other is about puffs."""


def sections():
    """For each rule, the heading that it stands under."""
    found, source = {}, (ROOT / "edgegas/signal/rules.py").read_text()
    for heading, text in re.findall(r"# (.+)\n((?:.+\n)+)", source):
        found |= dict.fromkeys(re.findall(r"^    (\w+):", text, re.MULTILINE), heading)
    return found


def first_failure(rule):
    with tempfile.TemporaryDirectory() as scratch:
        for folder in ("edgegas", "tests"):
            shutil.copytree(ROOT / folder, Path(scratch, folder))
        shutil.copy(ROOT / "pyproject.toml", scratch)
        table = Path(scratch, "edgegas/signal/rules.py")
        off = rf"\g<1> = {OFF.get(rule, NONE)}"
        table.write_text(re.sub(rf"(\n    {rule}: .+) = .+", off, table.read_text()))
        names = (*OWN_TESTS, *TESTS.get(sections()[rule], PUFFS))
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-xq", *(f"tests/{name}.py" for name in names)],
            cwd=scratch,
            env={**os.environ, "PYTHONPATH": scratch, "EDGEGAS_SHARED": str(DATA.parent)},
            capture_output=True,
            text=True,
        )
    if done.returncode == 0:
        return "NO TEST FAILS"
    failed = re.search(r"^(?:FAILED|ERROR) (\S+)", done.stdout, re.MULTILINE)
    return failed[1] if failed else done.stdout + done.stderr


if __name__ == "__main__":
    rules = sys.argv[1:] or list(sections())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for rule, failure in zip(rules, pool.map(first_failure, rules), strict=True):
            print(f"{rule}: {failure}", flush=True)
