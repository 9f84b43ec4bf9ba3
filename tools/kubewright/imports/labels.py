"""Edits the labels in Starlark files in place, so that a file in any style keeps all else that it has."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from itertools import islice

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.layout import Layout
from kubewright.index.tree import Index
from kubewright.repo.paths import BUILD_NAMES
from kubewright.starlark import labels
from kubewright.starlark.attributes import policy

STRING_OR_COMMENT = re.compile(
    r"#[^\n]*+"
    r'|"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""|"(?:[^"\\\n]++|\\[\s\S])*+"'
    r"|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+'''|'(?:[^'\\\n]++|\\[\s\S])*+'"
)

_SAMPLE = 10
_ITEM = r'[ \t]*"([^"\n]*)",[ \t]*(?:#[^\n]*|\r)?\n'
_RUN = re.compile(rf"^(?:{_ITEM}){{2,}}", re.MULTILINE)
_ATTRIBUTE = re.compile(r"(\w+)\s*=")


def is_starlark(name: str) -> bool:
    return name.endswith((".bzl", ".bazel", ".BUILD")) or name.partition(".")[0] in ("BUILD", "WORKSPACE")


def edit(data: bytes, change: Callable[[re.Match[str]], str]) -> bytes:
    """Replace each string and comment with what `change` gives. Lists of labels that were sorted stay sorted."""
    before = os.fsdecode(data)
    after = STRING_OR_COMMENT.sub(change, before)
    if after == before:
        return data
    old_runs = list(_RUN.finditer(before))
    if len(old_runs) == len(_RUN.findall(after)):
        earlier = iter(old_runs)
        after = _RUN.sub(lambda run: _resorted(run[0], next(earlier)), after)
    return os.fsencode(after)


def _resorted(run: str, old: re.Match[str]) -> str:
    if run == old[0]:
        return run
    keys = [*map(labels.sort_key, re.findall(_ITEM, old[0]))]
    attribute = _ATTRIBUTE.findall(old.string, max(0, old.string.rfind("=", 0, old.start()) - 40), old.start())
    if keys != sorted(set(keys)) or not attribute or not policy("", attribute[-1]).sorted or _order_matters(old):
        return run
    # Of two lines for one label, the one with a comment is kept.
    items = {item[1]: item[0] for item in sorted(re.finditer(_ITEM, run), key=lambda item: len(item[0]))}
    return "".join(items[label] for label in sorted(items, key=labels.sort_key))


def _order_matters(run: re.Match[str]) -> bool:
    rule = run.string[run.string.rfind("\n)", 0, run.start()) + 1 : run.start()]
    return "do not sort" in rule.lower() or bool(re.search(r"(?s)\bgenrule\(.*\bsrcs = \[[^\]]*$", rule))


def prefers_vendor(layout: Layout, index: Index, contents: Iterable[bytes]) -> bool:
    """Whether BUILD files name staged libraries by their links in vendor/, as Kubernetes' did in 2017.

    Some files at hand decide, together with the first few of each linked library.
    """
    inputs = Inputs(index)
    directories = (directory for library in layout.linked for directory in islice(index.walk(library), _SAMPLE))
    sample = (inputs.read(f"{directory}/{name}") or b"" for directory in directories for name in BUILD_NAMES)
    text = os.fsdecode(b"".join([*contents, *sample]))
    by_link = sum(text.count(f'"//vendor/{layout.modules[directory]}/') for directory in layout.linked)
    return by_link > sum(len(re.findall(rf'"//{re.escape(each)}/[^"]*(?<!:all-srcs)"', text)) for each in layout.linked)
