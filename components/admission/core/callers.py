"""Tells the API server from other callers, by a secret in the path that its webhook configurations hold."""

import hmac
import re
from collections.abc import Iterable
from pathlib import Path

from kubekit.cli.errors import InputError

# The API server takes only a DNS name for each part of a Service's path.
_SECRET = re.compile(r"[a-z0-9]{32,253}")


def read_path_secrets(path: str) -> list[str]:
    """One on each line. Holding two lets the secret be changed with no request refused."""
    words = Path(path).read_text(encoding="utf-8-sig", errors="replace").split()
    if not words or not all(map(_SECRET.fullmatch, words)):
        raise InputError(
            f"{path}: each line must be 32 to 253 lower-case letters and digits; use `openssl rand -hex 32`"
        )
    return words


def is_known(offered: str, secrets: Iterable[str]) -> bool:
    """The time that this takes does not tell how much of a guess was right."""
    return offered.isascii() and any(hmac.compare_digest(offered, secret) for secret in secrets)
