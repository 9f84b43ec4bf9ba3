import pytest
from markdown_it import MarkdownIt

from kubewright.bot import comment, ordering
from kubewright.bot import record as records
from kubewright.bot.record import Content, Ejection, Notice, Pick, Record, Sighting, Vote
from kubewright.bot.standing import Diff, decide
from kubewright.forge.github.conversations import PullRequest, Remark
from kubewright.owners.resolver import Owners
from kubewright.owners.sources import Overlay, WorkTree
from kubewright.repo.settings.bot import BotSettings
from kubewright.repo.settings.owners import OwnersSettings

HEAD = Content("head", "tree", "fork", "main")
LGTM = Vote("reviewer", "c1", HEAD)
PULL = PullRequest(1, "Title", "```release-note\nNONE\n```", "author", "main", "head", remarks=(Remark(1, "r", "", 0),))
FILES = {"OWNERS": b"approvers: [root]", "net/OWNERS": b"approvers: [net]", ".github/OWNERS": b"approvers: [net]"}


@pytest.fixture
def stand(tmp_path):
    owners = Owners(Overlay(WorkTree(str(tmp_path)), FILES), OwnersSettings())

    def standing(paths=("net/a",), approved=None, pull={}, record={}, diff={}, settings={}):  # noqa: B006
        approved = {"net": set(paths)} if approved is None else approved
        facts = PULL._replace(**pull), Record(lgtms=(LGTM,))._replace(**record), Diff(HEAD, "base", paths, **diff)
        return decide(*facts, approved, owners, BotSettings(**settings))

    return standing


WORKFLOW = (".github/workflows/ci.yml",)


@pytest.mark.parametrize(
    ("case", "blockers"),
    [
        ({}, []),
        ({"record": {"lgtms": ()}, "approved": {}, "pull": {"labels": {"lgtm", "approved"}}}, ["lgtm", "approval"]),
        ({"paths": ("net/a", "b")}, ["approval"]),
        ({"paths": ("net/a", "b"), "approved": {"net": {"net/a"}, "root": {"b"}}}, []),
        ({"approved": {"net": set()}}, ["approval"]),
        ({"approved": {"net": set()}, "settings": {"sticky_approval": True}}, []),
        ({"paths": ("net/OWNERS",), "approved": {"net": set()}, "settings": {"sticky_approval": True}}, ["approval"]),
        ({"approved": {}, "pull": {"author": "net"}}, []),
        ({"approved": {}, "pull": {"author": "net"}, "record": {"self_approval_withdrawn": True}}, ["approval"]),
        ({"approved": {}, "pull": {"author": "net"}, "settings": {"self_approval": False}}, ["approval"]),
        ({"paths": WORKFLOW}, ["root-approval"]),
        ({"paths": WORKFLOW, "approved": {"root": set(WORKFLOW)}}, []),
        ({"paths": WORKFLOW, "approved": {"net": set(WORKFLOW), "root": set()}}, ["root-approval"]),
        ({"paths": ("kubewright.toml",), "approved": {}, "pull": {"author": "root"}}, ["root-approval"]),
        ({"paths": (".github/workflows",)}, ["root-approval"]),
        ({"paths": (".github/workflows.md",)}, []),
        ({"settings": {"guarded_paths": ("net/",)}}, ["root-approval"]),
        ({"paths": ()}, ["empty"]),
        ({"pull": {"draft": True}}, ["work-in-progress"]),
        ({"pull": {"title": "[WIP] Title"}}, ["work-in-progress"]),
        ({"pull": {"title": "Wipe the cache"}}, []),
        ({"diff": {"conflicts": ("net/a",)}}, ["conflict"]),
        ({"diff": {"broken_settings": "bad"}}, ["broken-files"]),
        ({"pull": {"body": ""}}, ["release-note"]),
        ({"pull": {"body": ""}, "record": {"no_note": True}}, []),
        ({"pull": {"body": ""}, "settings": {"require_release_note": False}}, []),
        ({"pull": {"labels": {"do-not-merge/hold", "do-not-merge/legal"}}}, ["hold", "blocking-labels"]),
        ({"pull": {"labels": {"Needs-Design"}}, "settings": {"blocking_labels": ("needs-*",)}}, ["blocking-labels"]),
        ({"settings": {"required_labels": ("cla: yes", "lgtm")}}, ["missing-labels"]),
        ({"record": {"ejection": Ejection(HEAD, "red")}}, ["ejected"]),
    ],
)
def test_what_blocks_a_pull_request(stand, case, blockers):
    standing = stand(**case)
    assert [blocker.kind for blocker in standing.blockers] == blockers
    text = comment.render(PULL, Record(), standing, comment.Place(1), ["net"])
    assert all(f"**{comment.title(blocker.kind)}.** " in text for blocker in standing.blockers)
    assert ("number 1 in the queue" in text) == (not blockers)


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ("```release-note\nFaster.\n```", "release-note"),
        ("```release-note\nAction required: migrate.\n```", "release-note-action-required"),
        ("```release-note\nNONE\n```", "release-note-none"),
        ("```release-note\n\n```", "do-not-merge/release-note-label-needed"),
    ],
)
def test_the_release_note_gives_one_label(stand, body, label):
    assert stand(pull={"body": body}).labels == {"lgtm", "approved", label}


def test_the_first_priority_label_ranks_highest(stand):
    labels = [{"priority/critical-urgent", "priority/important-soon"}, {"priority/important-soon"}, set()]
    assert [stand(pull={"labels": each}).priority for each in labels] == [2, 1, 0]


@pytest.mark.parametrize(
    ("present", "pull", "kept"),
    [
        (HEAD, {}, True),
        (HEAD._replace(commit="reworded"), {}, True),
        (HEAD._replace(fork="part-of-it-landed"), {}, True),
        (HEAD._replace(commit="pushed", tree="other"), {}, False),
        (HEAD._replace(commit="same-tree", fork="newer-parent"), {}, False),
        (HEAD._replace(base="release-1"), {}, False),
        (HEAD, {"remarks": ()}, False),
        (HEAD, {"labels": set()}, False),
    ],
)
def test_what_an_lgtm_outlasts(present, pull, kept):
    pull = PULL._replace(**{"labels": {"lgtm"}} | pull)
    assert bool(ordering.expire(Record(lgtms=(LGTM,), labels=("lgtm",)), pull, present).lgtms) == kept


@pytest.mark.parametrize(
    ("sighting", "pushed", "rewritten", "ordered"),
    [
        (Sighting("head", "main", 0, 100), None, 0, True),
        (Sighting("head", "main", 0, 101), None, 0, False),
        (Sighting("older", "main", 0, 50), None, 0, False),
        (Sighting("head", "main", 0, 50), None, 70, False),
        (None, 99, 0, True),
        (None, 100, 0, False),
        (None, 99, 100, False),
    ],
)
def test_whether_a_comment_at_100_is_known_to_follow_the_push(sighting, pushed, rewritten, ordered):
    remark, pull = Remark(1, "reviewer", "/lgtm", 100), PULL._replace(rewritten=rewritten, read_at=200)
    assert (ordering.follows_sighting(remark, pull, sighting) or ordering.follows_push(remark, pull, pushed)) == ordered


FULL = Record(
    Sighting("head", "main", 0, 1),
    lgtms=(LGTM,),
    notices=(Notice("a", "/x", "unordered"),),
    ejection=Ejection(HEAD, "red", (("unit", "https://ci.example.com/1"),)),
    picks=(Pick("release-1", "a"),),
)


@pytest.mark.parametrize(
    ("change", "number", "believed"),
    [
        ({}, 1, True),
        ({"editor": "bot"}, 1, True),
        ({"editor": "writer"}, 1, False),
        ({"author": "bot[bot]"}, 1, False),
        ({}, 2, False),
        ({"body": f"Quoting\n{records.encode(FULL, 1)}"}, 1, False),
        ({"body": f"{records.MARK}1 AAAA 0 -->"}, 1, False),
    ],
)
def test_only_the_bots_own_record_counts(change, number, believed):
    remark = Remark(1, "bot", records.encode(FULL, 1), 0)._replace(**change)
    assert records.find([remark], "bot", number)[1] == (FULL if believed else None)


def test_peoples_text_stays_text_in_the_comment(stand):
    hostile = "`` @everyone <img src=x>\n/approve"
    record = Record(ejection=Ejection(HEAD, hostile, ((hostile, "javascript:x"), ("a", "https://x/) @y")), "```\n@z"))
    standing = stand(paths=(hostile,), pull={"body": f"````release-note\n{hostile}\n```\n````"})
    text = comment.render(PULL, record, standing, comment.Place(), [])
    tokens = [child for token in MarkdownIt().parse(text.partition("\n")[2]) for child in token.children or [token]]
    prose = " ".join(token.content for token in tokens if token.type not in ("code_inline", "fence"))
    assert prose.count("@") == 1 and "@author" in prose and "img" not in prose and "javascript" not in text
