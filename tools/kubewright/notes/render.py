"""Renders a draft as Markdown, through the built-in template or the user's."""

import traceback
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import jinja2

from kubewright.notes.dependencies import Dependency
from kubewright.notes.downloads import Artifact
from kubewright.notes.draft import Draft
from kubewright.notes.entry import Status
from kubewright.notes.items import Item, items_of
from kubewright.notes.markdown import link, literal, safe_text
from kubewright.repo.errors import UserError
from kubewright.repo.settings.notes import NotesSettings
from kubewright.repo.templates import environment
from kubewright.repo.text import read_text
from kubewright.repo.workspace import Workspace

# A note with several kinds goes under the first of them here. Kinds that are not here follow "bug", by name.
_KIND_ORDER = ("deprecation", "api-change", "feature", "design", "documentation", "failing-test", "bug", "other", "")
_SAME_SECTION = {"regression": "bug", "cleanup": "other", "flake": "other"}
_CVE_KEYS = ("id", "title", "rating", "score", "vector", "issue")


def render(workspace: Workspace, draft: Draft, artifacts: Sequence[Artifact], template_file: str | None = None) -> str:
    """The notes of a release. Authors' text is only ever a value, so it cannot run as a template."""
    templates = environment("notes/templates", workspace.cache)
    values = _values(draft, artifacts)
    if not (name := template_file or workspace.config.get(NotesSettings).template):
        return templates.get_template("notes.md.j2").render(values)
    source = read_text(template_file or workspace.path(name), name)
    try:
        return templates.from_string(source).render(values)
    except jinja2.TemplateSyntaxError as error:
        raise UserError(f"{name}:{error.lineno}: this is not a Jinja2 template: {error.message}") from None
    except Exception as error:  # A template can raise whatever its expressions can.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        place = f"{name}:{lines[-1]}" if lines else name
        raise UserError(f"{place}: the template failed: {error}; its values are {', '.join(values)}") from None


def _values(draft: Draft, artifacts: Sequence[Artifact]) -> dict[str, Any]:
    notes = [item for entry in draft.having(Status.NOTED) for item in items_of(entry, draft.url)]
    sections: dict[str, list[Item]] = {}
    for item in notes:
        if not item.action_required:
            kind = min((_SAME_SECTION.get(kind, kind) for kind in item.kinds), key=_rank, default="")
            sections.setdefault(kind, []).append(item)
    cves = [_cve(entry.data["cve"]) for entry in draft.entries if entry.data and "cve" in entry.data]
    dependencies = [Dependency(*map(literal, dependency)) for dependency in draft.dependencies]
    return {
        "version": "" if draft.range.end_name == "HEAD" else literal(draft.range.end_name),
        "previous": literal(draft.range.start_name),
        "url": draft.url or "",
        "notes": notes,
        "urgent": [item for item in notes if item.action_required],
        "sections": [(kind, sections[kind]) for kind in sorted(sections, key=_rank)],
        "security": list({(cve["id"], cve["title"]): cve for cve in cves}.values()),
        "dependencies": {
            "added": [each for each in dependencies if not each.old],
            "changed": [each for each in dependencies if each.old and each.new],
            "removed": [each for each in dependencies if not each.new],
        },
        "downloads": [_download(artifact, draft) for artifact in artifacts],
        "authors": sorted({item.author for item in notes if item.author}, key=str.lower),
    }


def _download(artifact: Artifact, draft: Draft) -> dict[str, str]:
    tag = draft.range.end_name
    is_published = draft.url and tag != "HEAD"
    url = f"{draft.url}/releases/download/{quote(tag)}/{quote(artifact.name)}" if is_published else ""
    name = literal(artifact.name)
    return {"name": name, "url": url, "link": link(name, url), "sha512": artifact.sha512}


def _rank(kind: str) -> tuple[int, str]:
    return (_KIND_ORDER.index(kind), "") if kind in _KIND_ORDER else (_KIND_ORDER.index("bug"), kind)


def _cve(fields: dict[str, Any]) -> dict[str, str]:
    texts = {key: str(value) for key, value in fields.items() if value is not None}
    cve = {key: literal(texts.get(key, "")) for key in _CVE_KEYS}
    return cve | {
        "issue": link(cve["issue"], texts.get("issue", "")),
        "description": safe_text(texts.get("description", "")),
    }
