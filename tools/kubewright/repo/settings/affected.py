"""The table [affected]."""

from typing import NamedTuple


class AffectedSettings(NamedTuple):
    ignore: tuple[str, ...] = ()
    """Globs from the root, such as "hack/**", of more files that reach no target unless a target names them."""

    rule_sets: tuple[str, ...] = ()
    """More external repositories whose macros use no label of this repository beyond those that they are given."""
