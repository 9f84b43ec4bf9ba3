"""Resource quantities such as `250m`, `1.5Gi` and `12e6`."""

import math
import re
from collections.abc import Mapping
from decimal import ROUND_CEILING, Context, Decimal
from functools import lru_cache
from typing import TypeAlias

Quantity: TypeAlias = str | int | float
ResourceList: TypeAlias = dict[str, Quantity]

_SCALES = {
    **{suffix: Decimal(1000) ** power for power, suffix in enumerate(("n", "u", "m", "", *"kMGTPE"), -3)},
    **{f"{suffix}i": Decimal(1024) ** power for power, suffix in enumerate("KMGTPE", 1)},
}
_FORM = re.compile(r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))(?:([eE][+-]?[0-9]+)|([KMGTPE]i|[numkMGTPE]?))")
# The API server stores numbers of any length and exponent, and none of them may cost us time or raise.
_ARITHMETIC = Context(prec=60, rounding=ROUND_CEILING, Emin=-99, Emax=99, traps=[])
_LARGEST = 2**63 - 1


@lru_cache(maxsize=4096)
def amount(resource: str, quantity: Quantity) -> int:
    """Thousandths of a core for cpu and whole units for the rest, rounded up. Raises ValueError for anything else."""
    text = str(quantity).strip()
    if not (match := _FORM.fullmatch(text)):
        raise ValueError(f'"{text[:40]}" is not a quantity; write it like 250m, 2, 512Mi or 1G')
    number, exponent, suffix = match.groups(default="")
    scale = _SCALES[suffix] * (1000 if resource == "cpu" else 1)
    value = _ARITHMETIC.multiply(_ARITHMETIC.create_decimal(number + exponent), scale)
    if value < 0:
        raise ValueError(f"{resource} is {text[:40]}, and cannot be negative")
    return _LARGEST if value > _LARGEST else math.ceil(value)


def amounts(resources: Mapping[str, Quantity]) -> dict[str, int]:
    """The `amount` of each resource."""
    return {resource: amount(resource, quantity) for resource, quantity in resources.items()}
