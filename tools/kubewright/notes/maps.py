"""Reads krel's map files, with which a release manager overrides, adds or hides a note."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kubewright.notes.block import Answer, Link, read_description
from kubewright.notes.entry import Entry, Status, labels_of
from kubewright.notes.fences import normalized
from kubewright.notes.history import SHORTEST_ID, Change
from kubewright.repo import yamlfile
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.findings import Finding
from kubewright.repo.yamlfile import Mapping, Node, Scalar, YamlError

_TOP_KEYS = ("pr", "commit", "releasenote", "datafields", "pr_body")
_GROUPS = {"kinds": "kind", "sigs": "sig", "areas": "area"}
_FLAGS = ("feature", "action_required", "do_not_publish")
_NOTE_KEYS = ("text", "author", "documentation", *_GROUPS, *_FLAGS)


class NoteMap(NamedTuple):
    path: str
    line: int
    number: int | None
    commit: str
    fields: dict[str, Any]
    """What `releasenote` sets."""
    data: dict[str, Any]
    original: str
    """The description that the map was written for, if it says."""


def load_maps(directories: dict[str, str], warnings: list[Finding]) -> list[NoteMap]:
    """The maps below each directory, in the order in which they apply. The keys are the directories' shown names."""
    maps = []
    for name, directory in directories.items():
        if not os.path.isdir(directory):
            raise UserError(f"{name}: there is no such directory of map files; create it or correct the name")
        for file in sorted(_yaml_files(directory)):
            path = os.path.join(name, os.path.relpath(file, directory))
            maps += [_map(node, path, warnings) for node in yamlfile.parse_all(yamlfile.read(file, path), path)]
    return maps


def apply_maps(entries: list[Entry], maps: Sequence[NoteMap], warnings: list[Finding]) -> None:
    """Change the entries that maps name. Maps for other ranges are passed over."""
    candidates: dict[int | str | None, list[int]] = {}
    for index, entry in enumerate(entries):
        for name in (entry.credited.number, entry.change.number, entry.change.commit[:SHORTEST_ID]):
            candidates.setdefault(name, []).append(index)
    for note_map in maps:
        near = candidates.get(note_map.number or 0) or candidates.get(note_map.commit[:SHORTEST_ID], [])
        for position, index in enumerate(_named(note_map, {index: entries[index] for index in near})):
            entry = entries[index]
            if not position:
                is_parent = entry.credited.number == note_map.number
                warnings += _staleness(entry.credited if is_parent else entry.change, note_map)
            entries[index] = _apply(entry, note_map)
            if position and "text" in note_map.fields and entries[index].status is Status.NOTED:
                reason = f"{note_map.path} gives one note for the whole cherry-pick"
                entries[index] = entry._replace(status=Status.REPEATED, reason=reason)


def _named(note_map: NoteMap, near: dict[int, Entry]) -> list[int]:
    """What is listed under the map's number; failing that, all that the cherry-pick or the commit in it brought."""
    number = note_map.number or 0
    if listed := [index for index, entry in near.items() if entry.credited.number == number]:
        return [min(listed, key=lambda index: near[index].status is not Status.NOTED)]
    return [
        index
        for index, entry in near.items()
        if entry.change.number == number or entry.change.commit.startswith(note_map.commit)
    ]


def _apply(entry: Entry, note_map: NoteMap) -> Entry:
    fields, change = note_map.fields, entry.credited
    labels = entry.labels if entry.notes or entry.mapped else labels_of(change, change.description)
    for key, group in _GROUPS.items():
        if key in fields:
            others = (label for label in labels if not label.startswith(f"{group}/"))
            labels = (*others, *(f"{group}/{name}" for name in fields[key]))
    if fields.get("feature") and "kinds" not in fields:
        labels = (*labels, "kind/feature")
    text = normalized(fields.get("text", "")).strip()
    change = change._replace(login=fields.get("author", change.login).removeprefix("@"))
    entry = entry._replace(
        change=entry.change if entry.parent else change,
        parent=change if entry.parent else None,
        notes=(text,) if text else entry.notes,
        action_required=fields.get("action_required", entry.action_required),
        docs=fields.get("documentation", entry.docs),
        labels=labels,
        mapped=True,
        data=(entry.data or {}) | note_map.data,
    )
    if fields.get("do_not_publish") or ("text" in fields and text.upper() in ("", "NONE")):
        return entry._replace(status=Status.HIDDEN, reason=f"{note_map.path} hides it")
    left_out = entry.status in (Status.REVERTED, Status.REPEATED, Status.HIDDEN)
    if entry.notes and (fields.get("do_not_publish") is False or (text and not left_out)):
        return entry._replace(status=Status.NOTED, reason=f"{note_map.path} gives its note")
    return entry


def _staleness(change: Change, note_map: NoteMap) -> Iterator[Finding]:
    now = read_description(change.description)
    if not note_map.original.strip() or not (change.described or now.line):
        return
    then = read_description(note_map.original)
    old, new = note_map.original, change.description
    if Answer.UNANSWERED not in (then.answer, now.answer):
        old, new = then.text, now.text
    if old.split() != new.split() or then.action_required != now.action_required:
        message = f"{change.name} was edited after this map was written; review the map, then update pr_body"
        detail = f"  was: {then.text or then.answer.value}\n  now: {now.text or now.answer.value}"
        yield Finding(note_map.path, note_map.line, message, warning=True, detail=detail)


def _yaml_files(directory: str) -> Iterator[str]:
    for folder, _, names in os.walk(directory):
        yield from (os.path.join(folder, name) for name in names if name.endswith((".yaml", ".yml")) and name[0] != ".")


def _map(node: Node, path: str, warnings: list[Finding]) -> NoteMap:
    top = _pairs(node, "a map", _TOP_KEYS, path, warnings)
    number = _text(top["pr"], "pr", path).removeprefix("#") if "pr" in top else "0"
    commit = _text(top["commit"], "commit", path) if "commit" in top else ""
    if not (number.isascii() and number.isdigit() and len(number) < 10):
        raise YamlError(path, top["pr"].line, f'pr must be the number of a pull request, not "{number}"')
    if not int(number) and len(commit) < SHORTEST_ID:
        raise YamlError(path, node.line, "this map names no change; add `pr: NUMBER`, or `commit:` with a commit's id")
    note = _pairs(top["releasenote"], "releasenote", _NOTE_KEYS, path, warnings) if "releasenote" in top else {}
    fields = {key: _field(key, value, path) for key, value in note.items()}
    data = yamlfile.plain(top.get("datafields")) or {}
    if not isinstance(data, dict) or not isinstance(data.get("cve", {}), dict):
        raise YamlError(path, top["datafields"].line, "datafields, and cve in it, must hold keys and values")
    original = _text(top["pr_body"], "pr_body", path) if "pr_body" in top else ""
    return NoteMap(path, node.line, int(number) or None, commit, fields, data, original)


def _pairs(node: Node, what: str, known: tuple[str, ...], path: str, warnings: list[Finding]) -> dict[str, Node]:
    if not isinstance(node, Mapping):
        raise YamlError(path, node.line, f"{what} must hold keys and values, such as `{known[0]}: ...`")
    pairs = {}
    for key, value in node.pairs:
        if key.text not in known:
            misplaced = "; indent it under releasenote" if key.text in _NOTE_KEYS else ""
            advice = misplaced or did_you_mean(key.text, known) or "; remove it"
            warnings.append(Finding(path, key.line, f'"{key.text}" is not a key here{advice}', warning=True))
        elif not (isinstance(value, Scalar) and value.is_null):
            pairs[key.text] = value
    return pairs


def _field(key: str, node: Node, path: str) -> object:
    if key in _FLAGS:
        if not isinstance(node, Scalar) or node.flag is None:
            raise YamlError(path, node.line, f"{key} must be true or false, without quotes")
        return node.flag
    if key not in (*_GROUPS, "documentation"):
        return _text(node, key, path)
    if not isinstance(node, yamlfile.Sequence):
        raise YamlError(path, node.line, f"{key} must be a list; put each item on a line that starts with `- `")
    return tuple(_text(item, key, path) if key in _GROUPS else _link(item, path) for item in node.items)


def _link(node: Node, path: str) -> Link:
    if not isinstance(node, Mapping) or not (url := node.get("url")):
        raise YamlError(path, node.line, "each item of documentation needs a `url:`")
    description = node.get("description")
    return Link(_text(description, "description", path) if description else "", _text(url, "url", path))


def _text(node: Node, key: str, path: str) -> str:
    if not isinstance(node, Scalar):
        raise YamlError(path, node.line, f"{key} must be text; put it in quotes")
    return node.text
