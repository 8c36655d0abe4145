"""Runs the self-check of an export on an emulated Xtensa. It needs clang-22 and qemu-user.

python tools/bench_xtensa.py FOLDER
"""

import subprocess
import sys
import tempfile
from pathlib import Path

TOOLS = Path(__file__).parent
sys.path.insert(0, str(TOOLS.parent / "tests"))

from cores import XTENSA  # noqa: E402

if __name__ == "__main__":
    export = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        rom, program = Path(folder, "rom.o"), Path(folder, "self_check")
        clang = ["clang-22", "--target=xtensa", "-ffreestanding", "-ffunction-sections", "-O1"]
        for feature in ("+fp", "+bool", "+div32", "+mul32"):
            clang += ["-Xclang", "-target-feature", "-Xclang", feature]
        subprocess.run([*clang, "-c", TOOLS / "xtensa.c", "-o", rom], check=True)
        sources = [f"-I{export}", *export.glob("*.c"), export / "examples/self_check.c"]
        sources += [rom, TOOLS / "xtensa.c"]
        libraries = [
            "-nostdlib",
            "-static",
            "-L/usr/lib/xtensa-lx106-elf/lib",
            "-lc",
            "-lm",
            "-lgcc",
        ]
        subprocess.run([*XTENSA, "-fno-builtin", *sources, *libraries, "-o", program], check=True)
        done = subprocess.run(["qemu-xtensa", "-cpu", "de233_fpu", "-xtensa-abi-call0", program])
    sys.exit("The self-check FAILED." if done.returncode else print("The self-check passed."))
