"""Asks pip's resolver which platforms and Pythons have wheels of everything that edgegas needs.

python tools/check_wheels.py
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PLATFORMS = {
    "Linux x86-64": ("linux", [f"manylinux_2_{glibc}_x86_64" for glibc in (17, 24, 26, 27, 28)]),
    "Linux ARM64": ("linux", [f"manylinux_2_{glibc}_aarch64" for glibc in (17, 24, 26, 27, 28)]),
    "macOS 13, Intel": ("darwin", ["macosx_13_0_x86_64"]),
    "macOS 13, Apple silicon": ("darwin", ["macosx_13_0_arm64"]),
    "macOS 14, Apple silicon": ("darwin", ["macosx_14_0_arm64"]),
    "Windows x86-64": ("win32", ["win_amd64"]),
}


def needs(system):
    """pip would judge the markers by this machine."""
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())[
        "project"
    ]
    for text in project["dependencies"] + project["optional-dependencies"]["train"]:
        need = Requirement(text)
        if not need.marker or need.marker.evaluate({"sys_platform": system}):
            yield f"{need.name}{need.specifier}"


def resolves(system, tags, python):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "install", "--dry-run", "--only-binary=:all:"]
        command += ["--target", folder, "--python-version", python]
        command += [f"--platform={tag}" for tag in tags]
        return subprocess.run([*command, *needs(system)], capture_output=True).returncode == 0


if __name__ == "__main__":
    for name, (system, tags) in PLATFORMS.items():
        working = [python for python in PYTHONS if resolves(system, tags, python)]
        print(f"{name}: {', '.join(working) or 'none'}", flush=True)
