"""Lands changes in a scratch repository in each of the ways that real projects do."""

from kubewright.notes.message import BANNER


def block(text, *commands):
    return "\n".join(["```release-note", text, "```", *commands])


class History:
    def __init__(self, repo):
        self.repo = repo
        self._files = 0
        self.start = self.commit("Start")

    def commit(self, subject, body="", files=None):
        """A plain commit, which by default adds a file of its own."""
        self._files += 1
        return self.repo.commit(f"{subject}\n\n{body}", files or {f"file-{self._files}": subject})

    def branch(self, *messages, files=None):
        """Commits on top of HEAD, which stays where it is. Returns the last."""
        here = self.repo.git("branch", "--show-current")
        self.repo.git("switch", "-q", "--detach")
        tips = [self.commit(message, files=files) for message in messages]
        self.repo.git("switch", "-q", here)
        return tips[-1]

    def merge(self, message, tip):
        self.repo.git("merge", "-q", "--no-ff", "--cleanup=verbatim", "-m", message, tip)
        return self.repo.git("rev-parse", "HEAD")

    def queue(self, number, title, description="", *, tip=None, branch="topic", files=None):
        """A merge by Kubernetes' submit queue, which has the description but no labels."""
        message = f"Merge pull request #{number} from author/{branch}\n\n{BANNER}\n\n{title}\n\n{description}"
        return self.merge(message, tip or self.branch(title, files=files))

    def button(self, number, title, *, tip=None, branch="topic", files=None):
        """A merge by GitHub's button or by Prow, which has only the title."""
        message = f"Merge pull request #{number} from author/{branch}\n\n{title}"
        return self.merge(message, tip or self.branch(title, files=files))

    def revert(self, commit):
        is_merge = len(self.repo.git("rev-list", "--parents", "-1", commit).split()) > 2
        self.repo.git("revert", "--no-edit", *["-m", "1"] * is_merge, commit)
        return self.repo.git("rev-parse", "HEAD")

    def draft(self, *arguments):
        result = self.repo.run("notes", "draft", *arguments)
        assert result.status == 0, result.stderr
        return result

    def json(self, *arguments):
        return self.draft("--format", "json", *arguments).json()

    def texts(self, *arguments):
        """{key: text} of the notes that would be published."""
        return {key: note["text"] for key, note in self.json(*arguments).items() if not note.get("do_not_publish")}

    def explain(self, what, *arguments):
        return self.draft("--explain", what, *arguments).stdout
