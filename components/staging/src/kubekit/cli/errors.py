"""The one error that users are meant to see."""


class InputError(Exception):
    """Bad input or configuration. The message names the place and the cause, and the exit status is 2."""
