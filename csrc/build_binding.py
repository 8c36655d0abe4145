"""Tells cffi how to compile the kernels into `edgegas.features._kernel`."""

import sys
from pathlib import Path

from cffi import FFI

SOURCES = Path("csrc")

header = (SOURCES / "edgegas.h").read_text(encoding="utf-8")
ffi = FFI()
ffi.cdef(header[header.index("/* BEGIN PYTHON API") : header.index("/* END PYTHON API")])
ffi.set_source(
    "edgegas.features._kernel",
    '#include "edgegas.h"',
    sources=sorted(path.as_posix() for path in SOURCES.glob("*.c")),
    depends=sorted(path.as_posix() for path in SOURCES.glob("*.h")),
    include_dirs=[str(SOURCES)],
    extra_compile_args=["/O2", "/std:c11"] if sys.platform == "win32" else ["-O3"],
    libraries=[] if sys.platform == "win32" else ["m"],
    py_limited_api=True,
)
