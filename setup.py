"""Builds the C kernel. Everything else about the package is in pyproject.toml."""

from setuptools import setup

setup(
    cffi_modules=["csrc/build_binding.py:ffi"],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
