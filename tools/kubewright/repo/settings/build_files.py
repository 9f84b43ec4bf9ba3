"""The [build-files] table."""

from typing import NamedTuple


class BuildFilesSettings(NamedTuple):
    enabled: bool = True
    """Whether `verify` checks BUILD files. It never does in a repository that is not a Bazel workspace."""
    flags: tuple[str, ...] = ()
    """Gazelle's flags, as `build-files` and `verify` should always be given them."""
    keep_listed_tests: bool = False
    """Leave a test file in the hand-made go_test that lists it, instead of adding it to the generated one too."""
    foreign_directives: tuple[str, ...] = ()
    """Directives that belong to other Gazelle plugins, so that they are not reported as unknown."""
    kazel_config: str = ".kazelcfg.json"
    """kazel's settings, as its `--cfg-path` names them. Without this file, kazel's rules are left alone."""
