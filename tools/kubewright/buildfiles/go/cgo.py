"""Turns `#cgo` lines into the options of a rule."""

import posixpath
import re

from kubewright.buildfiles.go.settings import split_quoted
from kubewright.index.go import from_plus_build

_ATTRIBUTES = {"CFLAGS": "copts", "CPPFLAGS": "cppopts", "CXXFLAGS": "cxxopts", "LDFLAGS": "clinkopts"}
_PATH_FLAGS = ("-I", "-L", "-F")
# What the go command allows in an argument.
_SAFE = re.compile(r"[\w+\-.,/=:$@%~\x80-\U0010ffff]+").fullmatch

SEPARATOR = "\x1d"
"""Holds one line's options together while they are sorted among other lines'."""


def read_cgo_line(text: str, srcdir: str) -> tuple[str, str, str]:
    """The attribute that a line sets, if any, its build constraint, and its options."""
    if text.split()[:1] in (["nocallback"], ["noescape"]):
        return "", "", ""
    head, colon, arguments = text.partition(":")
    if not colon or not head.split():
        raise ValueError("this #cgo line is not valid")
    *conditions, verb = head.split()
    if verb not in _ATTRIBUTES:
        raise ValueError(f"rules_go has no attribute for #cgo {verb}")
    options = split_quoted(arguments)
    if not all(_SAFE(option.replace("${SRCDIR}", ".")) for option in options):
        raise ValueError("this #cgo line has an argument that the go command refuses")
    modern = re.search(r"[&|()]", head)
    constraint = " ".join(conditions) if modern or not conditions else from_plus_build(conditions)
    return _ATTRIBUTES[verb], constraint, SEPARATOR.join(options).replace("${SRCDIR}", srcdir or ".")


def spell_options(group: str, package: str) -> str:
    """One line's options as Bazel will split them, with search paths taken from the workspace's root."""
    options, path_follows = [], False
    for option in group.split(SEPARATOR):
        if path_follows:
            options.append(_from_root(option, package))
        elif option.startswith(_PATH_FLAGS) and option not in _PATH_FLAGS:
            options.append(option[:2] + _from_root(option[2:], package))
        else:
            options.append(option)
        path_follows = not path_follows and option in (*_PATH_FLAGS, "-iquote", "-isystem")
    return " ".join(re.sub(r"\$(?!\()", "$$", re.sub(r"""[\\'" \t\n\r]""", r"\\\g<0>", option)) for option in options)


def _from_root(path: str, package: str) -> str:
    return path if path.startswith("/") else posixpath.normpath(posixpath.join(package, path))
