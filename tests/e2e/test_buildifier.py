"""Holds the formatter against buildifier."""

import random
import subprocess
from pathlib import Path

from kubewright.starlark.parser import parse
from kubewright.starlark.printer import format_file
from tests.support import starlark_samples
from tests.support.bazel import RULES

ROOT = Path(__file__).parents[2]


def buildifier(directory, files):
    """What one run of buildifier makes of each (name, text), or None where it refuses."""
    paths = [directory / str(number) / name for number, (name, _) in enumerate(files)]
    for path, (_, text) in zip(paths, files, strict=True):
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")
    errors = subprocess.run(["buildifier", *paths], capture_output=True, text=True).stderr
    return [None if f"{path}:" in errors else path.read_text(encoding="utf-8") for path in paths]


def assert_same_as_buildifier(directory, files):
    once = buildifier(directory / "once", files)
    twice = buildifier(directory / "twice", [(name, text or "") for (name, _), text in zip(files, once, strict=True)])
    settled = 0
    for (name, text), expected, again in zip(files, once, twice, strict=True):
        same = format_file(parse(text, name)) == expected
        # With some placings of comments buildifier changes its own output again; there it is no standard.
        assert same or expected != again, f"{name}:\n{text}"
        settled += same
    assert settled >= 0.97 * len(files)


def test_random_files_come_out_as_buildifier_prints_them(tmp_path):
    dice = random.Random(1)
    files = []
    for _ in range(1000):
        text = starlark_samples.perturb(dice, starlark_samples.source(dice), dice.choice([0, 0.02, 0.1, 0.3]))
        files.append((dice.choice(starlark_samples.FILE_NAMES), text))
    assert_same_as_buildifier(tmp_path, files)


def test_this_repository_comes_out_as_buildifier_prints_it_however_it_is_laid_out(tmp_path):
    dice = random.Random(2)
    paths = sorted([*ROOT.glob("WORKSPACE"), *ROOT.glob("tools/**/*.bzl"), *ROOT.glob("tools/**/BUILD.bazel")])
    texts = [("rules.bzl", RULES), *[(path.name, path.read_text(encoding="utf-8")) for path in paths]]
    files = [(name, starlark_samples.perturb(dice, text, rate)) for name, text in texts for rate in (0, 0.05, 0.2)]
    assert_same_as_buildifier(tmp_path, files)
