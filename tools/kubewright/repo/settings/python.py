"""The [python] table."""

from typing import NamedTuple


class PythonSettings(NamedTuple):
    enabled: bool = True
    """Whether Python rules are generated. Stating the table is what turns them on; a directive outranks it."""
