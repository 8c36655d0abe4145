"""The reference firmware's line protocol, which firmware_bridge/PROTOCOL.md specifies."""

import re
from binascii import crc_hqx
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, unquote

from edgegas.samples.channels import Channels
from edgegas.samples.heater import Heater
from edgegas.samples.writing import AMBIENT_MARK

_FRAME = re.compile(r"(EG1? [ -)+-~]*)\*([0-9A-F]{4})$")
_PART_OF_A_FRAME = re.compile(r"^\s*EG|\*[0-9A-F]{4}\s*$")
_MODULUS = 2**32


@dataclass(frozen=True)
class Hello:
    board: str = "a board"
    units: tuple[str, ...] = ("unknown",)
    """One for each gas channel."""
    names: tuple[str, ...] = ("reading",)
    ambient: tuple[str, ...] = ()
    adc_bits: int | None = None
    rate_hz: float | None = None
    heater: Heater | None = None

    @classmethod
    def parse(cls, words: Sequence[str]) -> "Hello":
        given = dict(word.partition("=")[::2] for word in words)

        def listed(field: str) -> tuple[str, ...]:
            return tuple(unquote(part) for part in given.get(field, "").split(",") if part)

        names = listed("channels") or cls.names
        units = listed("units")
        if len(units) != len(names):
            units = (given.get("unit", "unknown"),) * len(names)
        bits = given.get("adc_bits", "")
        adc_bits = int(bits) if re.fullmatch(r"[1-9]|[12]\d|3[0-2]", bits) else None
        rate = given.get("rate_hz", "")
        rate_hz = float(rate) if re.fullmatch(r"\d{1,6}(\.\d{1,9})?", rate) else None
        heater = Heater.parse(given["heater"]) if "heater" in given else None
        board = given.get("board", cls.board)
        return cls(board, units, names, listed("ambient"), adc_bits, rate_hz, heater)

    @property
    def is_slow(self) -> bool:
        return 0 < (self.rate_hz or 0) < 1

    @property
    def column_names(self) -> list[str]:
        return [
            *self.names,
            *(AMBIENT_MARK + name.removeprefix(AMBIENT_MARK) for name in self.ambient),
        ]


def hello_line(board: str, rate_hz: float, channels: Channels) -> bytes:
    first, units = channels.gas[0], [channel.unit or "unknown" for channel in channels.gas]
    words = [f"EG1 board={board} rate_hz={rate_hz:g} unit={units[0]}"]
    if first.adc_bits:
        words.append(f"adc_bits={first.adc_bits}")
    if channels.heater:
        words.append(f"heater={str(channels.heater).replace(' ', ',')}")
    if len(channels.gas) > 1:
        words.append(f"channels={_listed(channels.names)} units={_listed(units)}")
    if channels.ambient:
        words.append(f"ambient={_listed([channel.name for channel in channels.ambient])}")
    return _framed(" ".join(words))


def sample_line(sequence: int, time_ms: float, frame: Sequence[float]) -> bytes:
    readings = " ".join(map(repr, frame))
    return _framed(f"EG {sequence % _MODULUS} {time_ms % _MODULUS:.4f} {readings}")


def fields(line: str) -> list[str] | None:
    """The words of a line whose checksum holds."""
    match = _FRAME.match(line.strip())
    if match and crc_hqx(match[1].encode(), 0xFFFF) == int(match[2], 16):
        return match[1].split()
    return None


def looks_framed(line: str) -> bool:
    """Whether a line that fails its checksum is a damaged one of ours, and not boot text."""
    return bool(_PART_OF_A_FRAME.search(line))


def _listed(texts: Sequence[str]) -> str:
    return ",".join(quote(text, safe="", errors="replace") for text in texts)


def _framed(body: str) -> bytes:
    return f"{body}*{crc_hqx(body.encode(), 0xFFFF):04X}\r\n".encode()
