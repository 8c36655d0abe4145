"""How a BME68x's heater is driven: a profile of steps, and a duty cycle."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Self

from edgegas.errors import EdgegasError
from edgegas.native import Fields, lib

TICK_S: float = lib.EG_TICK_MS / 1000
USUAL_PROFILE = "HP-354"
PROFILES = {
    "HP-301": "100x2 100x41 200x2 200x14 200x14 200x14 320x2 320x14 320x14 320x14",
    "HP-321": "100x43 320x2 320x2 200x2 200x21 200x21 320x2 320x14 320x14 320x14",
    "HP-322": "100x64 320x2 320x2 200x2 200x31 200x31 320x2 320x20 320x21 320x21",
    "HP-323": "70x43 350x2 350x2 210x2 210x21 210x21 350x2 350x14 350x14 350x14",
    "HP-324": "70x64 350x2 350x2 210x2 210x31 210x31 350x2 350x20 350x21 350x21",
    "HP-331": "50x70 50x70 350x1 350x1 350x138 140x70 140x70 350x1 350x1 350x138",
    "HP-332": "50x100 50x100 350x1 350x1 350x198 140x100 140x100 350x1 350x1 350x198",
    "HP-354": "320x5 100x2 100x10 100x30 200x5 200x5 200x5 320x5 320x5 320x5",
    "HP-411": "100x43 320x2 170x43 320x2 240x2 240x20 240x21 320x2 320x20 320x21",
    "HP-412": "100x64 320x2 170x64 320x2 240x2 240x31 240x32 320x2 320x31 320x32",
    "HP-413": "70x43 350x2 163x43 350x2 256x2 256x20 256x21 350x2 350x20 350x21",
    "HP-414": "70x64 350x2 163x64 350x2 256x2 256x31 256x32 350x2 350x31 350x32",
    "HP-501": "210x24 265x2 265x22 320x2 320x22 265x24 210x24 155x24 100x24 155x24",
    "HP-502": "210x32 265x2 265x30 320x2 320x30 265x32 210x32 155x32 100x32 155x32",
    "HP-503": "210x24 280x2 280x22 350x2 350x22 280x24 210x24 140x24 70x24 140x24",
    "HP-504": "210x32 280x2 280x30 350x2 350x30 280x32 210x32 140x32 70x32 140x32",
}
"""Bosch's standard profiles, as AI-Studio has them. Each step is its °C and its ticks."""
_MOST_CELSIUS = 400
_MOST_IN_A_BYTE = 255
_STEP = re.compile(r"\b(\d{1,4})x(\d{1,4})\b")
_DUTY = re.compile(r"(?i)\b(?:RDC-?)?(\d{1,4})-(\d{1,4})\b")


@dataclass(frozen=True)
class Heater:
    celsius: tuple[int, ...]
    ticks: tuple[int, ...]
    scans: int = 1
    sleeps: int = 0
    """After so many scans, it sleeps for this many scans' time."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """From what `str` gives."""
        steps = [(int(celsius), int(ticks)) for celsius, ticks in _STEP.findall(text)]
        heater = cls(tuple(step[0] for step in steps), tuple(step[1] for step in steps))
        return heater.with_duty_cycle(duty[0] if (duty := _DUTY.search(text)) else "1-0")

    @classmethod
    def standard(cls, name: str) -> Self | None:
        """For HP-354, hp354 or a kit's heater_354."""
        number = re.fullmatch(r"(?i)(?:hp|heater)?[-_ ]?(\d{3})", name.strip())
        steps = number and PROFILES.get(f"HP-{number[1]}")
        return cls.parse(steps) if steps else None

    def with_duty_cycle(self, name: str) -> Self:
        if not (duty := _DUTY.fullmatch(name.strip())):
            raise EdgegasError(f"{name!r} is no duty cycle; write one such as RDC-5-10.")
        scans, sleeps = int(duty[1]), int(duty[2])
        return replace(self, scans=scans if sleeps else 1, sleeps=sleeps)

    def require_possible(self) -> None:
        if not 1 <= len(self.ticks) == len(self.celsius) <= lib.EG_MOST_STEPS:
            raise EdgegasError(f"a heater profile has 1 to {lib.EG_MOST_STEPS} steps.")
        if not all(0 < celsius <= _MOST_CELSIUS for celsius in self.celsius):
            raise EdgegasError(f"a heater step is between 1 and {_MOST_CELSIUS} °C.")
        if not all(0 < ticks <= _MOST_IN_A_BYTE for ticks in self.ticks):
            raise EdgegasError(
                f"a heater step lasts for 1 to {_MOST_IN_A_BYTE} ticks: 140 ms to 35.7 s."
            )
        if not (0 < self.scans <= _MOST_IN_A_BYTE and 0 <= self.sleeps <= _MOST_IN_A_BYTE):
            raise EdgegasError(f"a duty cycle has up to {_MOST_IN_A_BYTE} scans, and sleeps.")

    @property
    def fields(self) -> Fields:
        """Of an `eg_heater`."""
        return {"steps": len(self.ticks), **asdict(self)}

    @property
    def scan_s(self) -> float:
        return sum(self.ticks) * TICK_S

    @property
    def profile(self) -> str:
        return " ".join(map("{}x{}".format, self.celsius, self.ticks))

    def __str__(self) -> str:
        return f"{self.profile} RDC-{self.scans}-{self.sleeps}"
