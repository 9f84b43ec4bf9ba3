"""The table [bazel]."""

from typing import NamedTuple


class BazelSettings(NamedTuple):
    command: tuple[str, ...] = ()
    """What starts Bazel, such as ["hack/bazel.sh"]. By default, the first `bazelisk` or `bazel` on PATH."""

    startup_flags: tuple[str, ...] = ()
    """Flags that go before `build` or `test`, such as `--output_user_root`."""

    flags: tuple[str, ...] = ()
    """Flags for every `build` and `test`, such as `--config=ci`."""
