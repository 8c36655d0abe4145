"""The files of each target: the steps' own sources, the model's tables, and examples."""

import base64
import json
import re
import secrets
import zlib
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any, Literal

import jinja2

from edgegas.live.outputs.home_assistant import UNIDENTIFIED, no_gas, option_for
from edgegas.microcontroller import c_text
from edgegas.microcontroller.budget import size_of
from edgegas.microcontroller.small import SmallModel
from edgegas.microcontroller.wiring import Wiring
from edgegas.native import Fields, ffi, lib, new

Target = Literal["c", "arduino", "esphome"]
_SOURCES: dict[Target, str] = {"c": "", "arduino": "src/", "esphome": "components/edgegas/"}
_FOR_ARDUINO = {"eg_analog.h", "eg_lines.h", "eg_wire.h"}
_ESPHOME_BOARDS = {
    "esp32": {"platform": "esp32", "board": "esp32dev", "sda": 21, "scl": 22},
    "esp32-c3": {"platform": "esp32", "board": "esp32-c3-devkitm-1", "sda": 4, "scl": 5},
    "rp2040": {"platform": "rp2", "board": "rpipicow", "sda": 4, "scl": 5},
}
_KEY_BYTES = 32


def files_of(small: SmallModel, check: Fields, wiring: Wiring, target: Target) -> dict[str, bytes]:
    """By path within the output folder."""
    carried = json.loads(zlib.decompress(ffi.buffer(lib.exported_sources)))
    texts = {"LICENSE": carried.pop("LICENSE")}
    texts |= {_SOURCES[target] + name: text for name, text in _sources(carried, target)}
    texts |= _rendered(target, _facts(small, check) | {"wiring": wiring, "target": target})
    return {"model.onnx": small.data} | {path: text.encode() for path, text in texts.items()}


def _sources(carried: Mapping[str, str], target: Target) -> Iterator[tuple[str, str]]:
    """Each name gets a prefix, as a board's libraries share one include path."""
    for name, text in carried.items():
        if target == "arduino" or name not in _FOR_ARDUINO:
            prefixed = re.sub(r'#include "(?!eg_)', '#include "eg_', text)
            yield "eg_" + name.removeprefix("eg_"), prefixed


def _facts(small: SmallModel, check: Fields) -> dict[str, Any]:
    model = new("eg_model", small.fields)
    amount_units = {small.card.amount_units[gas] for gas in small.card.calibrations}
    return {
        "card": small.card,
        "model": small.fields,
        "check": check,
        "memory": lib.eg_nose_memory(model),
        "saved_bytes": [lib.eg_saved_bytes(model, real_bytes) for real_bytes in (4, 8)],
        "size": size_of(small.fields),
        "no_gas": no_gas(small.card),
        "unidentified": UNIDENTIFIED,
        "amount_unit": amount_units.pop() if len(amount_units) == 1 else "",
        "api_key": base64.b64encode(secrets.token_bytes(_KEY_BYTES)).decode(),
        "version": version("edgegas"),
    }


def _rendered(target: Target, facts: dict[str, Any]) -> dict[str, str]:
    """A person's text goes in only through the filters that quote it."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("edgegas.microcontroller"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"initialiser": c_text.initialiser, "json": json.dumps, "ascii": ascii}
    templates.filters |= {"string": c_text.string, "real": c_text.real, "option": option_for}
    texts = {"README.md": templates.get_template("README.md.j2").render(facts)}
    for folder, place in (("model/", _SOURCES[target]), (f"{target}/", "")):
        for name in templates.list_templates():
            if name.startswith(folder):
                path = place + name.removeprefix(folder).removesuffix(".j2")
                texts[path] = templates.get_template(name).render(facts)
    if target == "esphome":
        yaml = templates.get_template("esphome.yaml.j2")
        for name, board in _ESPHOME_BOARDS.items():
            texts[f"{name}.yaml"] = yaml.render(facts, **board)
    return texts
