"""How `predict`'s memory grows with the rows of a log. Every simulated row gets a verdict.

python tools/bench_predict.py
"""

import sys
import tempfile
from pathlib import Path

from common import edgegas, measured

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from jars import LEVELS, sittings, steady, write

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "m.onnx"), sittings(Path(folder, "data"), 3)
        edgegas("train", data, "-o", model, "--clean-label", "air", "--window", 1, "--folds", 0)
        for rows in (1000, 600_000):
            log = write(Path(folder, "log.csv"), steady(LEVELS["tea"], rows))
            print(f"{rows:,} rows: {measured('predict', model, log, '--json')}")
