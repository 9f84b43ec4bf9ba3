"""Cuts a release: check, build, write the changelog, commit, tag and publish. A rerun takes up where it stopped."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kubewright.notes.downloads import CHECKSUM_FILES, Artifact
from kubewright.notes.draft import Draft
from kubewright.notes.render import render
from kubewright.notes.versions import Range, previous_tag, version_tags
from kubewright.release import checks
from kubewright.release.artifacts import are_intact, build_artifacts, write_checksums
from kubewright.release.changelog import section_of, with_section
from kubewright.release.record import Record, read_record, release_message
from kubewright.repo.errors import UserError
from kubewright.repo.settings.notes import NotesSettings
from kubewright.repo.settings.release import ReleaseSettings
from kubewright.repo.text import decode
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import write_file

if TYPE_CHECKING:
    from kubewright.release.publish import Publisher


@dataclass(frozen=True)
class Options:
    publish: bool = False
    dry_run: bool = False
    allow_unread: bool = False


@dataclass(frozen=True)
class Outcome:
    tag: str
    commit: str | None
    """None after a dry run."""
    notes: str
    directory: str
    artifacts: list[Artifact]


class Cut:
    """One run of `release cut`. `draft` collects the notes of a range, and `say` is told of each step."""

    def __init__(
        self,
        workspace: Workspace,
        version: str,
        options: Options,
        draft: Callable[[Range], Draft],
        say: Callable[[str], object],
    ) -> None:
        self._workspace, self._git = workspace, workspace.git
        self._options, self._draft, self._say = options, draft, say
        self._head = self._git.commit("HEAD")
        self._release = checks.name_release(workspace, version)
        self._tag = self._release.tag
        self._tagged = self._git.find_commit(f"refs/tags/{self._tag}")
        self._labels = workspace.config.get(ReleaseSettings).artifacts
        self._directory = workspace.path(self._release.directory)

    def run(self) -> Outcome:
        record = read_record(self._git, self._tagged or self._head, self._tag)
        if self._tagged and not (record and (self._options.publish or self._tagged == self._head)):
            raise UserError(f"{self._tag} is already released, at {self._tagged[:10]}; choose a later version")
        publisher = self._publisher() if self._options.publish else None
        if record:
            self._say(f"{self._tag} is already committed{' and tagged' * bool(self._tagged)}")
            if self._options.dry_run:
                return self._rehearse(self._committed_notes(record), record)
            self._restore_artifacts(record)
        else:
            draft = self._check(publisher)
            notes = render(self._workspace, draft, [])  # A faulty template shows now, and not after a long build.
            if self._options.dry_run:
                return self._rehearse(notes, None)
            record = self._commit(draft, self._build() if self._labels else [])
        notes = self._committed_notes(record)
        if not self._tagged:
            message = f"{self._tag}\n\n{notes}\n".encode()
            self._git.run("tag", "--cleanup=verbatim", "-F", "-", self._tag, record.commit, stdin=message)
            self._say(f"tagged {record.commit[:10]} as {self._tag}")
        for line in publisher.publish(record.commit, notes, self._files(record)) if publisher else ():
            self._say(line)
        return Outcome(self._tag, record.commit, notes, self._release.directory, record.artifacts)

    def _publisher(self) -> "Publisher":
        from kubewright.release.publish import Publisher

        return Publisher(self._workspace, self._release)

    def _check(self, publisher: "Publisher | None") -> Draft:
        tags = version_tags(self._git, self._workspace.config.get(NotesSettings).tag_prefix)
        path = self._release.changelog
        checks.check_follows(self._git, tags, self._release, self._head)
        if section_of(self._changelog_at(self._head), self._tag) is not None:
            raise UserError(f"{path}: it already has a section for {self._tag}; remove that, or choose a later version")
        # A run that was killed may have left its section. `_commit` goes on only if that is all there is.
        left_over = section_of(_text(self._changelog_on_disk(), path), self._tag) is not None
        checks.check_clean(self._git, but=[path] * left_over)
        checks.check_identity(self._git)
        if publisher:
            publisher.check_up_to_date()
        checks.check_verified(self._workspace)
        previous = previous_tag(self._git, tags, self._head, self._release.version)
        start, start_name = (previous.commit, previous.name) if previous else (None, "")
        draft = self._draft(Range(start, self._head, start_name, self._tag))
        checks.check_tags_fetched(self._git, draft)
        if not self._options.allow_unread:
            checks.check_all_read(draft)
        return draft

    def _build(self) -> list[Artifact]:
        artifacts = build_artifacts(self._workspace, self._tag, self._directory)
        write_checksums(self._directory, artifacts)
        self._say(f"built {', '.join(name for name, _ in artifacts)} in {self._release.directory}")
        return artifacts

    def _commit(self, draft: Draft, artifacts: list[Artifact]) -> Record:
        path, file = self._release.changelog, self._workspace.path(self._release.changelog)
        if self._git.commit("HEAD") != self._head:
            raise UserError("HEAD moved while the release was being built; run the command again")
        before = self._checked_out_changelog()
        after = with_section(_text(before, path), self._tag, render(self._workspace, draft, artifacts)).encode(
            errors="replace"
        )
        checks.check_clean(self._git, but=[path] * (self._changelog_on_disk() == after), untracked=False)
        if before is None and self._changelog_on_disk() not in (None, after):
            raise UserError(f"{path}: this file is not committed; commit it or remove it first")
        os.makedirs(os.path.dirname(file), exist_ok=True)
        try:
            write_file(file, after)
            self._git.run("add", "--force", "--", f":(literal){path}")
            message = release_message(self._tag, self._head, artifacts).encode()
            self._git.run("commit", "--quiet", "--file=-", "--", f":(literal){path}", stdin=message)
        except BaseException:
            if self._git.commit("HEAD") == self._head:
                self._put_back(before)
            raise
        self._say(f"added {self._tag} to {path} and committed it")
        return Record(self._git.commit("HEAD"), artifacts)

    def _put_back(self, changelog: bytes | None) -> None:
        file = self._workspace.path(self._release.changelog)
        if changelog is not None:
            write_file(file, changelog)
        elif os.path.exists(file):
            os.unlink(file)
        self._git.run("reset", "--quiet", "--", f":(literal){self._release.changelog}")

    def _restore_artifacts(self, record: Record) -> None:
        """The changelog has their checksums, so only these very files may be published."""
        if not are_intact(self._directory, record.artifacts):
            if self._head != record.commit:
                raise UserError(f"{self._release.directory}: files are missing or changed; check out {self._tag} first")
            checks.check_clean(self._git)
            if self._build() != record.artifacts:
                raise UserError(
                    f"the artifacts do not build to the checksums that {self._tag} records; "
                    f"put the first ones back in {self._release.directory}, or cut a later version"
                )
        if record.artifacts:
            write_checksums(self._directory, record.artifacts)

    def _rehearse(self, notes: str, record: Record | None) -> Outcome:
        steps = {
            f"build {', '.join(self._labels)} into {self._release.directory}": not record and self._labels,
            f"add the notes to {self._release.changelog} and commit it": not record,
            f"tag {self._tag}": not self._tagged,
            "push, and draft the release on GitHub": self._options.publish,
        }
        for step in filter(steps.get, steps):
            self._say(f"would {step}")
        return Outcome(self._tag, None, notes, self._release.directory, record.artifacts if record else [])

    def _files(self, record: Record) -> list[str]:
        names = [*(name for name, _ in record.artifacts), *CHECKSUM_FILES] if record.artifacts else []
        return [os.path.join(self._directory, name) for name in names]

    def _committed_notes(self, record: Record) -> str:
        return section_of(self._changelog_at(record.commit), self._tag) or ""

    def _changelog_at(self, commit: str) -> str:
        return _text(self._git.read(commit, self._release.changelog), self._release.changelog)

    def _checked_out_changelog(self) -> bytes | None:
        """HEAD's changelog with the line ends that a checkout gives it."""
        if self._git.read(self._head, self._release.changelog) is None:
            return None
        return self._git.run_bytes("cat-file", "--filters", f"{self._head}:{self._release.changelog}")

    def _changelog_on_disk(self) -> bytes | None:
        try:
            with open(self._workspace.path(self._release.changelog), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None


def _text(data: bytes | None, path: str) -> str:
    return decode(data or b"", path)
