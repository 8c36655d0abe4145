"""The optional parts of an install."""

from importlib.util import find_spec
from typing import Literal

from edgegas.errors import EdgegasError

Extra = Literal["train", "web", "i2c"]

_MODULES = {
    "train": ("sklearn", "onnx", "skl2onnx", "matplotlib", "jinja2"),
    "web": ("aiohttp",),
    "i2c": ("smbus2",),
}


def has_extra(extra: Extra) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require_extra(extra: Extra, what: str) -> None:
    if not has_extra(extra):
        raise EdgegasError(
            f"{what} needs the [{extra}] extra: in the edgegas folder, "
            f'run `pip install ".[{extra}]"`.'
        )
