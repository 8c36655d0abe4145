"""Tells cffi how to compile the kernels, the steps and the driver into `edgegas._kernel`."""

import json
import re
import sys
import zlib
from pathlib import Path

from cffi import FFI

FOLDERS = (Path("csrc"), Path("firmware_bridge/edgegas_bme68x"))
HEADERS = (
    FOLDERS[0] / "edgegas.h",
    FOLDERS[0] / "steps.h",
    FOLDERS[0] / "nose.h",
    FOLDERS[1] / "eg_bme68x.h",
)
KERNELS = re.compile(r"(edgegas|internal|loops_\w+|msdl|convolution|correlation|variants)\.[ch]")
"""These are of no use to a microcontroller."""

# `edgegas export` copies the very sources that were compiled, so the module carries them.
paths = [path for folder in FOLDERS for path in sorted(folder.glob("*.[ch]"))]
exported = [path for path in paths if not KERNELS.fullmatch(path.name)]
exported += [Path("firmware_bridge/edgegas_sensor/eg_analog.h"), Path("LICENSE")]
sources = zlib.compress(
    json.dumps({path.name: path.read_text("utf-8") for path in exported}).encode()
)
carried = f"static const unsigned char exported_sources[] = {{{', '.join(map(str, sources))}}};"

ffi = FFI()
ffi.cdef("extern const unsigned char exported_sources[...];")
ffi.cdef("typedef double eg_real;")
for path in HEADERS:
    header = path.read_text(encoding="utf-8")
    ffi.cdef(header[header.index("/* BEGIN PYTHON API") : header.index("/* END PYTHON API")])
ffi.cdef("""
    extern "Python" bool read_from_bus(void *, uint8_t, uint8_t, uint8_t *, size_t);
    extern "Python" bool write_to_bus(void *, uint8_t, uint8_t, uint8_t);
    extern "Python" void hear_the_framer(void *, eg_window *);
""")
ffi.set_source(
    "edgegas._kernel",
    "\n".join([*(f'#include "{path.name}"' for path in HEADERS), carried]),
    sources=[path.as_posix() for path in paths if path.suffix == ".c"],
    depends=[path.as_posix() for path in {*paths, *exported} if path.suffix != ".c"],
    define_macros=[("EG_DOUBLE", None)],
    include_dirs=list(map(str, FOLDERS)),
    extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else ["-O3"],
    libraries=[] if sys.platform == "win32" else ["m"],
    py_limited_api=True,
)
