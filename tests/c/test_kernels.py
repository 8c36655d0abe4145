"""The kernels without Python: under sanitisers, on an emulated Pi 4 core, and for Windows."""

import re
import subprocess

import numpy as np
import pytest
from support import ROOT, SANITISED, STRICT, sh, tool

from edgegas.features.binding import VARIANTS

KERNELS = [f"-I{ROOT / 'csrc'}", *sorted((ROOT / "csrc").glob("*.c")), "-lm"]
TESTS = ROOT / "tests" / "c" / "test_kernels.c"

pytestmark = pytest.mark.platforms


def test_every_variant_is_clean_under_the_sanitisers(tmp_path):
    sh(tool("cc"), *STRICT, *SANITISED, TESTS, *KERNELS, "-o", tmp_path / "tests")
    assert tuple(sh(tmp_path / "tests").split()) == VARIANTS


def test_the_steps_are_clean_under_the_sanitisers(tmp_path):
    sh(
        tool("cc"),
        *STRICT,
        *SANITISED,
        "-DEG_DOUBLE",
        TESTS.with_name("test_steps.c"),
        *KERNELS,
        "-o",
        tmp_path / "t",
    )
    assert sh(tmp_path / "t") == "passed\n"


@pytest.fixture(scope="module")
def on_arm(tmp_path_factory):
    program = tmp_path_factory.mktemp("arm") / "tests"
    sh(
        tool("aarch64-linux-gnu-gcc"),
        *STRICT,
        "-O3",
        "-ffp-contract=fast",
        "-static",
        TESTS,
        *KERNELS,
        "-o",
        program,
    )
    return [tool("qemu-aarch64"), "-cpu", "cortex-a72", program]


def test_neon_matches_the_portable_kernel(on_arm):
    assert sh(*on_arm).split() == ["portable", "neon"]


def test_neon_matches_the_published_method(on_arm, shared):
    vectors = np.load(shared / "data" / "msdl-vectors.npz")
    for name in (name for name in vectors if f"{name}_features" in vectors):
        given = b"".join(vectors[part].tobytes() for part in ("w_in", "w0", name))
        done = subprocess.run([*on_arm, "features"], input=given, capture_output=True, check=True)
        np.testing.assert_allclose(
            np.frombuffer(done.stdout), vectors[f"{name}_features"], atol=2e-4, rtol=0
        )


def test_the_kernels_compile_for_windows(tmp_path):
    sh(
        tool("x86_64-w64-mingw32-gcc"),
        *STRICT,
        "-Wno-conversion",
        "-O1",
        TESTS,
        *KERNELS,
        "-o",
        tmp_path / "t.exe",
    )
    assert (tmp_path / "t.exe").read_bytes().startswith(b"MZ")


def test_the_kernels_never_allocate(tmp_path):
    sh(tool("cc"), "-c", *KERNELS[:-1], cwd=tmp_path)
    wanted = sh(tool("nm"), "-u", *tmp_path.glob("*.o"))
    assert "memset" in wanted
    assert not re.search(r"U \w*(alloc|free)", wanted)


def test_the_manuals_c_program_prints_what_the_manual_says(tmp_path):
    page = (ROOT / "docs" / "c-api.md").read_text("utf-8")
    (tmp_path / "example.c").write_text(re.search(r"```c\n(.*?)```", page, re.DOTALL)[1])
    sh(tool("cc"), *STRICT, "-O1", tmp_path / "example.c", *KERNELS, "-o", tmp_path / "example")
    assert f"```text\n{sh(tmp_path / 'example')}```" in page
