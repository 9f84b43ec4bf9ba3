"""Runs pytest as Bazel's test protocol asks. pytest's status for an empty collection fails the test."""

import os
import sys

import pytest

if __name__ == "__main__":
    flags = ["-p", "no:cacheprovider"]
    if report := os.environ.get("XML_OUTPUT_FILE"):
        flags.append(f"--junitxml={report}")
    if test_filter := os.environ.get("TESTBRIDGE_TEST_ONLY"):
        flags += ["-k", test_filter]
    sys.exit(pytest.main([*flags, *sys.argv[1:]]))
