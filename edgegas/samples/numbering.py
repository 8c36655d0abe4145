"""The names of the files that a running device writes, such as `00000012-20270102T135204Z.csv`.

They are numbered in the order written, because a Pi's wall clock jumps.
"""

import re
from datetime import datetime

_NAME = re.compile(r"(\d{8,})-\d{8}T\d{6}Z\.(?:csv|jsonl)")


def numbered_name(number: int, utc: datetime, suffix: str = "csv") -> str:
    return f"{number:08}-{utc:%Y%m%dT%H%M%SZ}.{suffix}"


def number_in(name: str) -> int | None:
    found = _NAME.fullmatch(name)
    return int(found[1]) if found else None
