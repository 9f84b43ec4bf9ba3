import hashlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kubewright.notes.entry import Entry, Status
from kubewright.notes.history import Change
from kubewright.notes.items import items_of
from kubewright.notes.markdown import safe_text
from tests.support.history import block

URL = "https://github.example/example/widgets"


@pytest.fixture
def hosted(history, monkeypatch):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://github.example")
    history.repo.git("remote", "add", "origin", f"{URL}.git")
    return history


def test_urgent_notes_come_first_and_the_rest_by_kind(history):
    history.queue(1, "a", block("Fixed.", "/kind regression", "/sig api-machinery cli node", "Fixes#30"))
    history.queue(2, "b", block("Unsorted."))
    history.queue(3, "c", block("ACTION REQUIRED: Renamed.\nSet the new flag.", "/kind feature", "/kind bug"))
    history.queue(4, "d", block("Added.", "/kind bug", "/kind feature", "<!--\n/kind deprecation\n-->"))
    assert history.draft().stdout == (
        "# Unreleased\n\n## Urgent Upgrade Notes\n\nAction is required before you upgrade.\n\n"
        "- Renamed.\n  Set the new flag. (#3, @author)\n\n## Changes by Kind\n\n"
        "### Feature\n\n- Added. (#4, @author)\n\n"
        "### Bug or Regression\n\n- Fixed. (#1, @author, fixes #30) [SIG API Machinery, CLI and Node]\n\n"
        "### Uncategorized\n\n- Unsorted. (#2, @author)\n"
    )


def test_a_note_that_is_a_list_gets_a_bullet_for_each_item(history):
    history.queue(1, "a", block("* One\n* Two:\n  - nested\n\n\n  More."))
    assert history.draft().stdout.endswith("\n\n- One (#1, @author)\n- Two:\n  - nested\n\n\n  More. (#1, @author)\n")
    assert history.texts() == {"1": "* One\n* Two:\n  - nested\n\n\n  More."}


def test_json_has_krels_schema(hosted):
    kep = "https://github.com/kubernetes/enhancements/issues/1"
    description = block("Added.", "/kind feature", "/sig node apps", "/area api", f"```docs\n- [KEP]: {kep}\n```")
    commit = hosted.queue(1, "Add", description)
    credit = f"[#1]({URL}/pull/1), [@author](https://github.example/author), [KEP]({kep})"
    assert hosted.json()["1"] == {
        "commit": commit,
        "text": "Added.",
        "markdown": f"Added. ({credit}) [SIG Apps and Node]",
        "author": "author",
        "author_url": "https://github.example/author",
        "pr_url": f"{URL}/pull/1",
        "pr_number": 1,
        "documentation": [{"description": "KEP", "url": kep, "type": "KEP"}],
        "areas": ["api"],
        "kinds": ["feature"],
        "sigs": ["apps", "node"],
        "feature": True,
        "duplicate": True,
        "pr_body": description,
    }


def test_the_repositorys_owner_is_not_credited_for_a_branch_in_it(hosted):
    hosted.merge("Merge pull request #1 from example/topic\n\nAdd", hosted.branch(f"Add\n\n{block('Added.')}"))
    assert hosted.json()["1"]["author"] == "contributor"


def test_artifacts_get_a_table_with_their_checksums(hosted, repo):
    repo.git("tag", "v1.0.0")
    repo.write({"out/app.tar": b"app", "out/SHA512SUMS": "", "out/.gitignore": "*"})
    row = f"| [app.tar]({URL}/releases/download/v1.0.0/app.tar) | `{hashlib.sha512(b'app').hexdigest()}` |"
    assert hosted.draft("--artifacts", "out").stdout.endswith(f"| --- | --- |\n{row}\n")


def test_dependency_changes_are_listed(history, repo):
    go = "module m\n\nrequire (\n\ta.io/kept v1.0.0\n\ta.io/up %s // indirect\n\tm/staged v0.0.%d\n)\n"
    go += "require %s v1.0.0\nreplace m/staged => ./staging\n"
    python = '[project]\ndependencies = ["Jinja2>=%s", "rich"]\n'
    lock = '[[package]]\nname = "rich"\nversion = "%s"\n'
    old = {"go.mod": go % ("v1.0.0", 0, "a.io/gone"), "pyproject.toml": python % "3.0", "uv.lock": lock % "13.0"}
    history.commit("Old", files=old | {"requirements.txt": "py_yaml==5.0 \\\n  --hash=sha256:00\n-e .\n"})
    repo.git("tag", "v1.0.0")
    new = {"go.mod": go % ("v1.1.0", 1, "a.io/new"), "pyproject.toml": python % "3.1", "uv.lock": lock % "14.0"}
    new["go.mod"] += "replace a.io/kept => b.io/fork v2.0.0\n"
    history.commit("New", files=new | {"requirements.txt": b"\xef\xbb\xbfPy-YAML == 6.0 ; os_name == 'posix'\r\n"})
    assert history.draft().stdout.partition("## Dependencies\n")[2] == (
        "\n### Added\n\n- a.io/new: v1.0.0\n\n### Changed\n\n- a.io/kept: v1.0.0 → b.io/fork v2.0.0\n"
        "- a.io/up: v1.0.0 → v1.1.0\n- jinja2: &gt;=3.0 → &gt;=3.1\n- py-yaml: 5.0 → 6.0\n- rich: 13.0 → 14.0\n"
        "\n### Removed\n\n- a.io/gone: v1.0.0\n"
    )


def test_a_users_template_replaces_ours_and_never_runs_a_note(history, repo):
    history.queue(1, "a", block("Shows {{ 6 * 7 }} and {% raw %}."))
    repo.write(
        {"kubewright.toml": '[notes]\ntemplate = "t.j2"', "t.j2": "{% for n in notes %}{{ n.text }}{% endfor %}"}
    )
    assert history.draft().stdout == "Shows {{ 6 * 7 }} and {% raw %}."


@pytest.mark.parametrize("line", ["{% if %}", "{{ nots }}", "{{ 1 / 0 }}", "{{ notes.__class__.__mro__ }}"])
def test_a_faulty_template_is_reported_with_its_line(history, repo, line):
    repo.write({"t.j2": f"Notes\n{line}\n"})
    result = repo.run("notes", "draft", "--template", "t.j2")
    assert (result.status, result.stderr.startswith("t.j2:2: ")) == (2, True)


@pytest.mark.parametrize(
    "text",
    [
        "Use `<name>` and *stress*.",
        "See [it](https://example.com/a) or <https://example.com>.",
        "A:\n- b\n- c",
        "a & b",
    ],
)
def test_ordinary_markdown_is_left_alone(text):
    assert safe_text(text) == text


@pytest.mark.parametrize("address", ["https://a.b/", "www.a.b/<b>", "ftp://a.b/\\x", "](https://a.b/)"])
@pytest.mark.parametrize("rest", ["`<script>`", "\\<script>"])
def test_a_bare_address_cannot_use_up_what_protects_a_tag(address, rest):
    assert "<script>" not in safe_text(address + rest)


PIECES = [
    *(
        "<script>",
        "<!--",
        "-->",
        "`",
        "``",
        "```",
        "~~~",
        "\n",
        "\n\n",
        "\t",
        "    ",
        " ",
        "# ",
        "- ",
        "* ",
        "1. ",
        "> ",
    ),
    *(
        "---",
        "===",
        "|",
        "-|-",
        "[",
        "]",
        "(",
        ")",
        ":",
        "!",
        "\\",
        "x",
        "javascript:x",
        "https://a.b/",
        "<",
        ">",
        "\x1b",
    ),
]
ALLOWED = {"paragraph", "inline", "bullet_list", "ordered_list", "list_item", "blockquote", "fence", "code_block"}


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join).filter(str.strip))
@example("[x]: https://a.b/")
@example("[x](https://a.b/`) <script> `")
@example("1. ---\nx")
@example("- \tx\n- y")
@example("![x](https://a.b/)")
@example("x\n\n# Heading\n\n<script>")
def test_an_authors_text_stays_inside_its_bullet(text):
    change = Change("0" * 40, 1, text, "", author=text)
    items = items_of(Entry(change, Status.NOTED, "", (text,), labels=(f"sig/{text}",)), None)
    bullet = "\n- ".join(item.markdown for item in items)
    references = {}
    tokens = MarkdownIt("commonmark").enable("table").parse(f"- {bullet}\n- Next.\n", references)
    assert [token.type for token in tokens if token.level <= 1] == [
        "bullet_list_open",
        *["list_item_open", "list_item_close"] * (len(items) + 1),
        "bullet_list_close",
    ]
    assert {token.type.removesuffix("_open").removesuffix("_close") for token in tokens} <= ALLOWED
    inline = [child for token in tokens for child in token.children or ()]
    assert not {"html_inline", "image"} & {child.type for child in inline}
    assert all(child.attrs["href"].startswith("https://") for child in inline if child.type == "link_open")
    assert not references.get("references")
    assert "\x1b" not in bullet
