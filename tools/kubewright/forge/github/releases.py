"""Draft releases and their assets. Each step can be repeated after a failure without doing anything twice."""

import hashlib
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.repository import Repository
from kubewright.repo.errors import UserError

MAX_BODY = 125_000


@dataclass(frozen=True)
class Release:
    id: int
    tag: str
    url: str
    draft: bool
    upload_url: str


def ensure_draft(repository: Repository, tag: str, title: str, body: str, *, prerelease: bool = False) -> Release:
    """The release of a tag, which is created as a draft if there is none. One that exists is left as it is."""
    if len(body) > MAX_BODY:
        ending = "\n\nThese notes are cut short here; the changelog has the rest.\n"
        body = body[: MAX_BODY - len(ending)].rpartition("\n")[0] + ending
    fields = {"tag_name": tag, "name": title, "body": body, "draft": True, "prerelease": prerelease}
    found = _listed(repository, tag)
    return _release(
        found or repository.api.create(f"{repository.path}/releases", fields, lambda: _listed(repository, tag))
    )


def upload_asset(repository: Repository, release: Release, path: str, name: str | None = None) -> bool:
    """Make a file an asset of a release, and say whether it had to be sent. A draft's stale asset is replaced."""
    name = name or os.path.basename(path)
    with open(path, "rb") as file:
        digest = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"

    def intact() -> Any:
        for asset in list(repository.api.pages(f"{repository.path}/releases/{release.id}/assets")):
            if asset["name"] != name:
                continue
            complete = asset["state"] == "uploaded" and asset["size"] == os.path.getsize(path)
            # Older servers give no digest. A draft's asset is then sent again, since equal sizes prove little.
            if complete and (asset.get("digest") or (None if release.draft else digest)) == digest:
                return asset
            if asset["state"] == "uploaded" and not release.draft:
                raise UserError(f"{release.url} is published with a different {name}; cut a new version instead")
            _delete(repository, asset["id"])
        return None

    if intact():
        return False
    repository.api.create(f"{release.upload_url}?{urlencode({'name': name})}", None, intact, file=path)
    return True


def _delete(repository: Repository, asset: int) -> None:
    try:
        repository.api.write("DELETE", f"{repository.path}/releases/assets/{asset}")
    except RefusedError as error:
        if error.http_status != 404:
            raise


def _listed(repository: Repository, tag: str) -> Any:
    # The lookup by tag does not see drafts.
    return next((item for item in repository.api.pages(f"{repository.path}/releases") if item["tag_name"] == tag), None)


def _release(data: Any) -> Release:
    return Release(data["id"], data["tag_name"], data["html_url"], data["draft"], data["upload_url"].partition("{")[0])
