"""An export, compiled for this machine and for emulated microcontrollers, beside `predict`."""

import json
import subprocess
from typing import NamedTuple

import numpy as np
from support import ROOT, SANITISED, STRICT, sh, tool

from edgegas.datasets import dataset
from edgegas.events import Verdict
from edgegas.monitor import predict
from edgegas.reading.options import ReadOptions


class Core(NamedTuple):
    compiler: str
    memory: str
    """Where the flash is and its size, and the same of the RAM."""
    emulator: str
    instructions_in_a_tick: float


CORES = {
    "Cortex-M4F": Core(
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
        "0 4m 0x20000000 4m",
        "qemu-system-arm -M mps2-an386",
        40,
    ),
    "Cortex-M0+": Core(
        "arm-none-eabi-gcc -mthumb -mcpu=cortex-m0plus",
        "0 2m 0x20000000 264k",
        "qemu-system-arm -M microbit"
        " -global nrf51-soc.sram-size=270336 -global nrf51-soc.flash-size=2097152",
        62.5,
    ),
    "RV32IMC": Core(
        "riscv64-unknown-elf-gcc -march=rv32imc -mabi=ilp32",
        "0x80000000 2m 0x80200000 2m",
        "qemu-system-riscv32 -M virt -cpu rv32,f=false,d=false,a=false -bios none",
        1,
    ),
}
HERE = "x86-64"
XTENSA = (
    *("xtensa-lx106-elf-gcc", "-isystem", "/usr/lib/xtensa-lx106-elf/include", "-mlongcalls"),
    *("-std=c99", "-Os", "-Wall", "-Wextra", "-Werror"),
)
"""The ESP8266's compiler, which is the only one for Xtensa that Debian has."""


def program(export, main, core, *flags):
    path = export.parent / f"{main.stem}-{core}"
    sources = [f"-I{export}", *sorted(export.glob("*.c")), main, "-lm", "-o", path, *flags]
    if core == HERE:
        sh(tool("cc"), *STRICT, *SANITISED, *sources)
        return path
    compiler, *options = CORES[core].compiler.split()
    places = ("flash", "flash_size", "ram", "ram_size", "stack_size")
    layout = zip(places, [*CORES[core].memory.split(), "8k"], strict=True)
    sh(
        *(tool(compiler), *options, "-std=c99", "-Os", "-ffunction-sections", "-fdata-sections"),
        *("--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost", *sources),
        *(f"-Wl,--defsym=__{place}={value}" for place, value in layout),
    )
    return path


def run(path, core):
    """What it prints."""
    if core == HERE:
        return sh(path, cwd=path.parent)
    emulator, *machine = CORES[core].emulator.split()
    quiet = "-display none -monitor none -serial none -nic none -icount shift=0"
    host = "-semihosting-config enable=on,target=native -kernel"
    command = [tool(emulator), *machine, *quiet.split(), *host.split(), path]
    return subprocess.run(command, cwd=path.parent, check=True, capture_output=True).stderr.decode()


def write_inputs(export, recordings):
    for earlier in export.parent.glob("[0-9]*.csv"):
        earlier.unlink()
    for n, recording in enumerate(recordings):
        times_s = np.arange(len(recording)) if recording.times_s is None else recording.times_s
        table = np.c_[times_s, recording.values]
        np.savetxt(export.parent / f"{n}.csv", table, fmt="%.12g", delimiter=",")


def replayed(export, recordings, core):
    """The events of each."""
    write_inputs(export, recordings)
    run(program(export, ROOT / "tests/c/on_a_core.c", core), core)
    outputs = (export.parent / f"{n}.jsonl" for n in range(len(recordings)))
    return [list(map(json.loads, path.read_text().splitlines())) for path in outputs]


def cost(export, recordings, core):
    """Bytes of flash, bytes of RAM with the stack, and the most instructions of one frame."""
    write_inputs(export, recordings)
    measuring = program(export, ROOT / "tests/c/on_a_core.c", core, "-DMEASURES")
    ticks, stack = map(int, run(measuring, core).split()[-2:])
    size = CORES[core].compiler.split()[0].replace("gcc", "size")
    sizes = [
        sh(size, program(export, ROOT / "tests/c/footprint.c", core, flag)).split()[6:9]
        for flag in ("-DUSES", "-UUSES")
    ]
    text, data, bss = np.subtract(*np.array(sizes, int)).tolist()
    return text + data, data + bss + stack, round(ticks * CORES[core].instructions_in_a_tick)


def recordings_in(folder, model):
    data = dataset.load_for(model.card, folder, ReadOptions(), dataset.Labelling())
    return [item.recording for item in data.items]


def agreement(model, recordings, replays):
    """The share of windows that have the same state and verdict, and how many there are."""
    same = []
    for recording, given in zip(recordings, replays, strict=True):
        events = predict(model, recording, clean_verdicts=True)
        times_s = [event.time_s for event in events if isinstance(event, Verdict)]
        wanted = [event.to_dict() for event in predict(model, recording)]
        pairs = zip(_standing(wanted, times_s), _standing(given, times_s), strict=True)
        same += [ours == theirs for ours, theirs in pairs]
    return float(np.mean(same)), len(same)


def _standing(events, times_s):
    """At each time, the state and any verdict of that moment."""
    events, state = [*reversed(events)], None
    for time_s in times_s:
        verdict = None
        while events and events[-1]["time_s"] < time_s + 0.01:
            event = events.pop()
            if event["event"] == "state":
                state = event["state"], event["reason"]
            elif event["event"] == "verdict" and event["time_s"] > time_s - 0.01:
                verdict = event["gas"], event["reason"], event["candidates"], event["amount_reason"]
        yield state, verdict
