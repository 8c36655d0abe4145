"""The reference firmware's line protocol, which firmware_bridge/PROTOCOL.md specifies."""

import re
from binascii import crc_hqx

_FRAME = re.compile(r"(EG1? [ -)+-~]*)\*([0-9A-F]{4})$")
SEQUENCE_MODULUS = 2**32


def _framed(body: str) -> bytes:
    return f"{body}*{crc_hqx(body.encode(), 0xFFFF):04X}\r\n".encode()


def hello_line(board: str, rate_hz: float, unit: str | None) -> bytes:
    return _framed(f"EG1 board={board} rate_hz={rate_hz:g} unit={unit or 'unknown'}")


def sample_line(sequence: int, time_ms: float, value: float) -> bytes:
    return _framed(f"EG {sequence % SEQUENCE_MODULUS} {time_ms % 2**32:.4f} {value!r}")


def fields(line: str) -> list[str] | None:
    """The words of a line whose checksum holds."""
    match = _FRAME.match(line.strip())
    if match and crc_hqx(match[1].encode(), 0xFFFF) == int(match[2], 16):
        return match[1].split()
    return None
