"""Tells cffi how to compile the kernels and the steps into `edgegas._kernel`."""

import sys
from pathlib import Path

from cffi import FFI

SOURCES = Path("csrc")
HEADERS = ("edgegas.h", "steps.h")

ffi = FFI()
ffi.cdef("typedef double eg_real;")
for name in HEADERS:
    header = (SOURCES / name).read_text(encoding="utf-8")
    ffi.cdef(header[header.index("/* BEGIN PYTHON API") : header.index("/* END PYTHON API")])
ffi.set_source(
    "edgegas._kernel",
    "\n".join(f'#include "{name}"' for name in HEADERS),
    sources=sorted(path.as_posix() for path in SOURCES.glob("*.c")),
    depends=sorted(path.as_posix() for path in SOURCES.glob("*.h")),
    define_macros=[("EG_DOUBLE", None)],
    include_dirs=[str(SOURCES)],
    extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else ["-O3"],
    libraries=[] if sys.platform == "win32" else ["m"],
    py_limited_api=True,
)
