"""Resource quantities such as `250m`, `1.5Gi` and `12e6`."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

Quantity: TypeAlias = str | int | float
ResourceList: TypeAlias = dict[str, Quantity]

_SCALES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{suffix}i": Fraction(1024) ** power for power, suffix in enumerate("KMGTPE", 1)},
}
_FORM = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:[eE]([+-]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE]?))")
_LONGEST = 1000


@lru_cache(maxsize=4096)
def parse(quantity: Quantity) -> Fraction:
    """The exact value. Raises ValueError for what is not a quantity."""
    text = str(quantity).strip()
    if len(text) > _LONGEST or not (match := _FORM.fullmatch(text)):
        raise ValueError(f'"{text[:40]}" is not a quantity; write it like 250m, 2, 512Mi or 1G')
    number, exponent, suffix = match.groups()
    return Fraction(number) * (Fraction(10) ** int(exponent) if exponent else _SCALES[suffix])


@lru_cache(maxsize=4096)
def amount(resource: str, quantity: Quantity) -> int:
    """Thousandths of a core for cpu and whole units for the rest, rounded up as Kubernetes does."""
    value = parse(quantity)
    if value < 0:
        raise ValueError(f"{resource} is {quantity}, and cannot be negative")
    return min(math.ceil(value * 1000 if resource == "cpu" else value), 2**63 - 1)


def amounts(resources: Mapping[str, Quantity]) -> dict[str, int]:
    """The `amount` of each resource."""
    return {resource: amount(resource, quantity) for resource, quantity in resources.items()}
