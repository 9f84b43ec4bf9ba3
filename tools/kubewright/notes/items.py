"""Turns entries into the bullets that are published."""

import re
from typing import Any, NamedTuple

from kubewright.notes.entry import Entry
from kubewright.notes.history import Change
from kubewright.notes.markdown import link, literal, printable, safe_text
from kubewright.notes.references import Mention, fixed_issues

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
    credit = credit_of(entry, url)
    kinds, sigs, areas = ([literal(name) for name in entry.labelled(group)] for group in ("kind", "sig", "area"))
    author = f"@{literal(change.login)}" if change.login else literal(change.author)
    facts = (literal(change.title), change.number, entry.change.commit, author, kinds, sigs, areas)
    texts = [safe_text(point) for note in entry.notes for point in _points(note)]
    return [Item(bullet(text, credit), text, credit, *facts, entry.action_required, entry.data or {}) for text in texts]


def _points(note: str) -> list[str]:
    """A note that is a list gets a bullet for each item. In one bullet, the others would be nested under the first."""
    if not _LIST_ITEM.match(note) or "```" in note or "~~~" in note:
        return [note]
    return [point.replace("\n  ", "\n") for point in _LIST_ITEM.split(note) if point.strip()] or [note]


def bullet(text: str, credit: str) -> str:
    """Safe text and its credit, indented to follow "- "."""
    if text.startswith(("- ", "* ")):
        text = text[2:].lstrip()
    # Nothing may follow a closing fence on its line.
    joined = f"{text}\n{credit}" if text.endswith("```") else f"{text} {credit}"
    return _LINE_WITH_TEXT.sub("\n  ", joined)


def credit_of(entry: Entry, url: str | None) -> str:
    """What follows a note: its pull request, author, issues, documentation and SIGs."""
    change = entry.credited
    parts = [" via ".join(_reference(each, url) for each in (entry.parent, entry.change) if each)]
    if change.login:
        parts.append(link(f"@{literal(change.login)}", f"{server_of(url)}/{change.login}"))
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


def _issue(issue: Mention, url: str | None) -> str:
    if issue.is_in(url):
        return link(f"#{issue.number}", f"{url}/issues/{issue.number}")
    page = issue.repository if "://" in issue.repository else f"{server_of(url)}/{issue.repository}"
    name = page.removeprefix(f"{server_of(url) or 'https://github.com'}/").removeprefix("/").rpartition("://")[2]
    return link(f"{literal(name)}#{issue.number}", f"{page}/issues/{issue.number}")


def _sig_name(sig: str) -> str:
    return " ".join(_SIG_WORDS.get(word) or word.capitalize() for word in sig.split("-"))


def server_of(url: str | None) -> str:
    """The site that a repository's page is on."""
    return url.rsplit("/", 2)[0] if url else ""
