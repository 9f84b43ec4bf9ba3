"""Bounds the time and memory that a file can take, since the merge bot runs files from pull requests."""

from typing import Any

from kubewright.index.loading.values import OpaqueError, Struct

MAX_STEPS = 2_000_000
_CHARACTERS_PER_STEP = 32


class Budget:
    def __init__(self) -> None:
        self.left = MAX_STEPS

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OpaqueError(f"this takes more than the limit of {MAX_STEPS:,} steps")

    def spend_on_text(self, characters: int) -> None:
        self.spend(characters // _CHARACTERS_PER_STEP)

    def weigh(self, *values: Any) -> None:
        """Pay for comparing, hashing or copying values, all the way down."""
        pending = list(values)
        while pending:
            value = pending.pop()
            if isinstance(value, str):
                self.spend_on_text(len(value))
            elif isinstance(value, int):
                self.spend(value.bit_length() ** 2 >> 14)
            elif isinstance(value, list | tuple | dict | Struct):
                self.spend(len(value))
                pending += [*value, *value.values()] if isinstance(value, dict) else value
