"""How the time to read a plain CSV file grows with its rows.

python tools/bench_reading.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import edgegas

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        for rows in (1_000_000, 3_000_000, 10_000_000):
            table = np.column_stack(
                [np.arange(rows) / 10, np.random.default_rng(0).normal(500, 1, rows)]
            )
            np.savetxt(path, table, fmt="%.2f", delimiter=",", header="time_s,gas", comments="")
            started = time.monotonic()
            (facts,) = edgegas("inspect", path)
            print(f"{facts['samples']:,} rows: {time.monotonic() - started:.1f} s")
