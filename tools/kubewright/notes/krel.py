"""Writes a draft in the schema of krel's JSON."""

from collections.abc import Iterable
from typing import Any

from kubewright.notes.block import Link
from kubewright.notes.entry import Entry, Status, by_change
from kubewright.notes.items import bullet, credit_of, server_of
from kubewright.notes.markdown import safe_text


def krel_json(entries: Iterable[Entry], url: str | None) -> dict[str, Any]:
    """As in krel, a cherry-pick goes by its own number, and a hidden note is there and says `do_not_publish`."""
    shown = by_change(entry for entry in entries if entry.status in (Status.NOTED, Status.HIDDEN))
    return {
        key: _note([part for part in parts if part.status is Status.NOTED] or parts, url)
        for key, parts in shown.items()
    }


def _note(parts: list[Entry], url: str | None) -> dict[str, Any]:
    """A change has several parts when it is the pick of several pull requests."""
    change, author = parts[0].change, parts[0].credited
    areas, kinds, sigs = (
        sorted({name for part in parts for name in part.labelled(group)}) for group in ("area", "kind", "sig")
    )
    bullets = (bullet("\n\n".join(map(safe_text, part.notes)), credit_of(part, url)) for part in parts)
    always = {
        "commit": change.commit,
        "text": "\n\n".join(note for part in parts for note in part.notes),
        "markdown": "\n\n  ".join(bullets),
        "author": author.login or author.author,
        "author_url": f"{server_of(url)}/{author.login}" if url and author.login else "",
        "pr_url": f"{url}/pull/{change.number}" if url and change.number else "",
        "pr_number": change.number or 0,
    }
    when_set = {
        "documentation": [_documentation(each) for part in parts for each in part.docs],
        "areas": areas,
        "kinds": kinds,
        "sigs": sigs,
        "feature": "feature" in kinds,
        "duplicate": len(sigs) > 1,
        "duplicate_kind": len(kinds) > 1,
        "action_required": any(part.action_required for part in parts),
        "do_not_publish": parts[0].status is Status.HIDDEN,
        "is_mapped": any(part.mapped for part in parts),
        "pr_body": change.description.strip("\n"),
        "cherry_pick_of": [part.parent.number for part in parts if part.parent],
    }
    return always | {key: value for key, value in when_set.items() if value}


def _documentation(link: Link) -> dict[str, str]:
    kind = "external"
    if "github.com/kubernetes/enhancements/" in link.url:
        kind = "KEP"
    elif "kubernetes.io/" in link.url and "/docs/" in link.url:
        kind = "official"
    return ({"description": link.description} if link.description else {}) | {"url": link.url, "type": kind}
