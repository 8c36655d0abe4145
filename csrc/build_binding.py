"""Tells cffi how to compile the kernels, the steps and the driver into `edgegas._kernel`."""

import sys
from pathlib import Path

from cffi import FFI

FOLDERS = (Path("csrc"), Path("firmware_bridge/edgegas_bme68x"))
HEADERS = (FOLDERS[0] / "edgegas.h", FOLDERS[0] / "steps.h", FOLDERS[1] / "eg_bme68x.h")

ffi = FFI()
ffi.cdef("typedef double eg_real;")
for path in HEADERS:
    header = path.read_text(encoding="utf-8")
    ffi.cdef(header[header.index("/* BEGIN PYTHON API") : header.index("/* END PYTHON API")])
ffi.cdef("""
    extern "Python" bool read_from_bus(void *, uint8_t, uint8_t, uint8_t *, size_t);
    extern "Python" bool write_to_bus(void *, uint8_t, uint8_t, uint8_t);
""")
ffi.set_source(
    "edgegas._kernel",
    "\n".join(f'#include "{path.name}"' for path in HEADERS),
    sources=sorted(path.as_posix() for folder in FOLDERS for path in folder.glob("*.c")),
    depends=sorted(path.as_posix() for folder in FOLDERS for path in folder.glob("*.h")),
    define_macros=[("EG_DOUBLE", None)],
    include_dirs=list(map(str, FOLDERS)),
    extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else ["-O3"],
    libraries=[] if sys.platform == "win32" else ["m"],
    py_limited_api=True,
)
