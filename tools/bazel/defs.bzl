"""Rules for Python that download nothing. They take the attribute names of rules_python."""

load(":artifacts.bzl", _py_archive = "py_archive", _py_image = "py_image")
load(":python.bzl", _py_binary = "py_binary", _py_library = "py_library", _py_test = "py_test")

py_archive = _py_archive
py_binary = _py_binary
py_image = _py_image
py_library = _py_library
py_test = _py_test
