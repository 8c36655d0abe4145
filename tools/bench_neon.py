"""ESTIMATES the NEON loops' cost with llvm-mca. Needs aarch64-linux-gnu-gcc and llvm-mca.

python tools/bench_neon.py
"""

import re
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "csrc" / "loops_neon.c"
CORES = ("cortex-a53", "cortex-a72")  # llvm-mca models the A72 as an A57


def innermost_loops():
    command = ["aarch64-linux-gnu-gcc", "-O3", "-S", "-o", "-", SOURCE]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    function = ""
    for end, line in enumerate(lines):
        function = line[:-1] if re.fullmatch(r"\w+:", line) else function
        if (branch := re.fullmatch(r"\tb\w+\t(\.L\d+)", line)) and f"{branch[1]}:" in lines[:end]:
            body = lines[lines.index(f"{branch[1]}:") + 1 : end]
            if not any(own.endswith(":") for own in body):
                yield function, body


def cycles(body, core):
    command = ["llvm-mca", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=100"]
    report = subprocess.run(
        command, input="\n".join(body), capture_output=True, text=True, check=True
    )
    return int(re.search(r"Total Cycles: +(\d+)", report.stdout)[1]) / 100


if __name__ == "__main__":
    print("loop in        instructions  fmla  stack accesses  cycles on " + ", ".join(CORES))
    for function, body in innermost_loops():
        fused, spills = (sum(word in line for line in body) for word in ("fmla", "[sp"))
        estimates = ", ".join(f"{cycles(body, core):.1f}" for core in CORES)
        print(f"{function:14} {len(body):12} {fused:5} {spills:15}  {estimates}")
