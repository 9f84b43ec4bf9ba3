"""Turns entries into what is published: bullets for the templates, and krel's JSON."""

import re
from typing import Any, NamedTuple

from kubewright.notes.block import Link
from kubewright.notes.entry import Entry, Status
from kubewright.notes.history import Change
from kubewright.notes.markdown import link, literal, printable, safe_text
from kubewright.notes.references import Issue, fixed_issues

_LIST_ITEM = re.compile(r"^[-*] +", re.MULTILINE)
_LINE_WITH_TEXT = re.compile(r"\n(?!\n)")
_SIG_WORDS = {"vsphere": "vSphere", "vmware": "VMWare", "openstack": "OpenStack"} | {
    word: word.upper() for word in ("api", "aws", "cli", "gcp")
}


class Item(NamedTuple):
    """One note, as templates see it. Every text in it is safe Markdown."""

    markdown: str
    """The text and the credit, indented to follow "- "."""
    text: str
    credit: str
    title: str
    number: int | None
    commit: str
    author: str
    kinds: list[str]
    sigs: list[str]
    areas: list[str]
    action_required: bool
    data: dict[str, Any]


def items_of(entry: Entry, url: str | None) -> list[Item]:
    """An item for each of an entry's notes."""
    change = entry.credited
    credit = _credit(entry, url)
    kinds, sigs, areas = ([literal(name) for name in entry.labelled(group)] for group in ("kind", "sig", "area"))
    author = f"@{literal(change.login)}" if change.login else literal(change.author)
    facts = (literal(change.title), change.number, entry.change.commit, author, kinds, sigs, areas)
    texts = [safe_text(point) for note in entry.notes for point in _points(note)]
    return [
        Item(_bullet(text, credit), text, credit, *facts, entry.action_required, entry.data or {}) for text in texts
    ]


def krel_json(entries: list[Entry], url: str | None) -> dict[str, Any]:
    """The notes in krel's schema. As in krel, a hidden note is there and says `do_not_publish`."""
    shown = (entry for entry in entries if entry.status in (Status.NOTED, Status.HIDDEN))
    return {entry.credited.key: _krel_note(entry, url) for entry in shown}


def _krel_note(entry: Entry, url: str | None) -> dict[str, Any]:
    change, text = entry.credited, "\n\n".join(entry.notes)
    kinds, sigs = entry.labelled("kind"), entry.labelled("sig")
    always = {
        "commit": entry.change.commit,
        "text": text,
        "markdown": _bullet("\n\n".join(map(safe_text, entry.notes)), _credit(entry, url)),
        "author": change.login or change.author,
        "author_url": f"{_server(url)}/{change.login}" if url and change.login else "",
        "pr_url": f"{url}/pull/{change.number}" if url and change.number else "",
        "pr_number": change.number or 0,
    }
    when_set = {
        "documentation": [_krel_link(each) for each in entry.docs],
        "areas": entry.labelled("area"),
        "kinds": kinds,
        "sigs": sigs,
        "feature": "feature" in kinds,
        "duplicate": len(sigs) > 1,
        "duplicate_kind": len(kinds) > 1,
        "action_required": entry.action_required,
        "do_not_publish": entry.status is Status.HIDDEN,
        "is_mapped": entry.mapped,
        "pr_body": change.description.strip("\n"),
    }
    return always | {key: value for key, value in when_set.items() if value}


def _krel_link(each: Link) -> dict[str, str]:
    kind = "external"
    if "github.com/kubernetes/enhancements/" in each.url:
        kind = "KEP"
    elif "kubernetes.io/" in each.url and "/docs/" in each.url:
        kind = "official"
    return ({"description": each.description} if each.description else {}) | {"url": each.url, "type": kind}


def _points(note: str) -> list[str]:
    """A note that is a list gets a bullet for each item. In one bullet, the others would be nested under the first."""
    if not _LIST_ITEM.match(note) or "```" in note or "~~~" in note:
        return [note]
    return [point.replace("\n  ", "\n") for point in _LIST_ITEM.split(note) if point.strip()] or [note]


def _bullet(text: str, credit: str) -> str:
    if text.startswith(("- ", "* ")):
        text = text[2:].lstrip()
    # Nothing may follow a closing fence on its line.
    joined = f"{text}\n{credit}" if text.endswith("```") else f"{text} {credit}"
    return _LINE_WITH_TEXT.sub("\n  ", joined)


def _credit(entry: Entry, url: str | None) -> str:
    change = entry.credited
    parts = [" via ".join(_reference(each, url) for each in (entry.parent, entry.change) if each)]
    if change.login:
        parts.append(link(f"@{literal(change.login)}", f"{_server(url)}/{change.login}"))
    elif change.author:
        parts.append(literal(change.author))
    if issues := fixed_issues(change.description):
        parts.append(f"fixes {', '.join(_issue(issue, url) for issue in issues)}")
    parts += [link(literal(each.description) or "docs", printable(each.url)) for each in entry.docs]
    sigs = [literal(_sig_name(sig)) for sig in entry.labelled("sig")]
    suffix = f" [SIG {' and '.join(filter(None, [', '.join(sigs[:-1]), sigs[-1]]))}]" if sigs else ""
    return f"({', '.join(parts)}){suffix}"


def _reference(change: Change, url: str | None) -> str:
    return link(change.name, f"{url}/pull/{change.number}" if change.number else f"{url}/commit/{change.commit}")


def _issue(issue: Issue, url: str | None) -> str:
    if not issue.repository or (url or "").endswith(f"/{issue.repository}"):
        return link(f"#{issue.number}", f"{url}/issues/{issue.number}")
    return link(
        f"{literal(issue.repository)}#{issue.number}", f"{_server(url)}/{issue.repository}/issues/{issue.number}"
    )


def _sig_name(sig: str) -> str:
    return " ".join(_SIG_WORDS.get(word) or word.capitalize() for word in sig.split("-"))


def _server(url: str | None) -> str:
    return url.rsplit("/", 2)[0] if url else ""
