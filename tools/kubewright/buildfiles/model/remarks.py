"""What generation has to say about a directory, and how much it matters."""

NOTE = 0
"""Shown only with --verbose."""
WARNING = 1
ERROR = 2
"""`verify` fails. `build-files` warns and carries on, as Gazelle would."""
FATAL = 3
"""Nothing is written, since other packages' dependencies may rest on what could not be read."""

Remark = tuple[int, str, int, str]
"""A level, a path, a line and a message. It is a plain tuple because it is cached."""

Reason = tuple[str, str, str, int, str]
"""A rule's name, one of its dependencies, and the path, line and text of the import behind that."""
