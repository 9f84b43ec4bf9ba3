"""The [python] table."""

from typing import NamedTuple


class PythonSettings(NamedTuple):
    enabled: bool = True
    """Whether Python rules are generated. Stating the table is what turns them on; `python_extension` outranks it."""
    pytest: bool = False
    """Make a py_test that has no main block of its own run pytest. It needs rules_python 1.7 or later."""
    search: tuple[str, ...] = ()
    """For `-index=lazy`: the Python roots to look in, besides a package's own and the repository's."""
