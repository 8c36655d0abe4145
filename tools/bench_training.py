"""How training's cost grows with its data, on SIMULATED recordings. Linux only.

python tools/bench_training.py [COUNT...]
"""

import sys
import tempfile
from pathlib import Path

from common import edgegas, measured

from edgegas.simulation.sensor import GASES, write_data_set

if __name__ == "__main__":
    gases = list(GASES)[:5]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_data_set(root / "test", gases, 40, seed=100)
        for count in map(int, sys.argv[1:] or (200, 2000, 4000)):
            write_data_set(root / str(count), gases, count // len(gases))
            cost = measured("train", root / str(count), "-o", root / "model.onnx")
            (score,) = edgegas("evaluate", root / "model.onnx", root / "test")
            print(
                f"{count:,} recordings, with the score: {cost}; on 200 others "
                f"{score['balanced_accuracy']:.1%}, with {score['named_none']:.1%} not named",
                flush=True,
            )
