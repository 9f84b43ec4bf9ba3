import json

import pytest

from tests.support.history import block


@pytest.fixture
def mapped(history, repo):
    """Writes a map file, on a history in which #1 has a note and #2 says NONE."""
    history.queue(1, "Add", block("Added.", "/sig node", "/kind feature"))
    history.queue(2, "Tidy", block("NONE", "/kind cleanup"))
    repo.write({"kubewright.toml": '[notes]\nmaps = ["maps"]\n'})
    return lambda text: repo.write({"maps/deep/pr.yaml": text})


def test_an_override_keeps_the_sig_suffix_and_a_leading_backtick(history, mapped):
    mapped('pr: 1\nreleasenote:\n  text: "`kubectl` can add."\n')
    note = history.json()["1"]
    assert (note["markdown"], note["is_mapped"]) == ("`kubectl` can add. (#1, @author) [SIG Node]", True)


def test_a_map_sets_every_field(history, mapped):
    mapped("""
        pr: 1
        releasenote:
          author: other-author
          kinds: [bug]
          sigs: []
          areas: [api]
          action_required: true
          documentation:
          - {description: Guide, url: "https://example.com/guide", type: external}
    """)
    note = history.json()["1"]
    assert note["markdown"] == "Added. (#1, @other-author, [Guide](https://example.com/guide))"
    assert (note["kinds"], note["areas"], note["action_required"]) == (["bug"], ["api"], True)


def test_maps_add_and_hide_notes(history, mapped):
    mapped(f"""
        pr: 1
        releasenote: {{text: Never shown., do_not_publish: true}}
        ---
        pr: 2
        releasenote: {{text: Tidied.}}
        ---
        commit: "{history.start[:12]}"
        releasenote: {{text: Started.}}
        ---
        pr: 404
        releasenote: {{text: For another release.}}
    """)
    assert history.texts() == {history.start: "Started.", "2": "Tidied."}
    result = history.draft()
    assert "Never shown" not in result.stdout
    assert "### Other (Cleanup or Flake)\n\n- Tidied." in result.stdout
    assert "2 noted, 0 none, 0 unanswered, 0 reverted, 1 hidden" in result.stderr


@pytest.mark.parametrize(("original", "warns"), [("Added.", False), ("Added, at first.", True)])
def test_a_note_edited_after_its_map_was_written_is_reported(history, mapped, original, warns):
    body = json.dumps(f"Other prose.\n{block(original)}".replace("\n", "\r\n"))
    mapped(f"pr: 1\nreleasenote:\n  text: Better.\npr_body: {body}\n")
    assert ("maps/deep/pr.yaml:1: warning: #1 was edited" in history.draft().stderr) == warns


def test_a_cve_gets_a_security_section(history, mapped):
    mapped("pr: 2\ndatafields:\n  cve: {id: CVE-2020-0001, title: A <leak>, score: 5.2, description: It leaked.}\n")
    assert "### CVE-2020-0001: A &lt;leak&gt;\n\nIt leaked.\n\n**CVSS rating:** 5.2\n" in history.draft().stdout


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        ("releasenote: {text: x}", 2, "1: this map names no change"),
        ("pr: one", 2, "1: pr must be the number"),
        ("pr: 1\nreleasenote:\n  text: `a` b", 2, "3: this is not valid YAML"),
        ("pr: 1\nreleasenote:\n  kinds: bug", 2, "3: kinds must be a list"),
        ("pr: 1\nreleasenote:\n  do_not_publish: maybe", 2, "3: do_not_publish must be true or false"),
        ("- pr: 1", 2, "1: a map must hold keys"),
        ("pr: 1\nreleasenote:\n  txt: x", 0, '3: warning: "txt" is not a key here; did you mean "text"?'),
        ("pr: 1\nkinds: [bug]", 0, '2: warning: "kinds" is not a key here; indent it under releasenote'),
    ],
)
def test_a_faulty_map_is_reported_with_its_place(repo, mapped, text, status, message):
    mapped(text)
    result = repo.run("notes", "draft")
    assert (result.status, f"maps/deep/pr.yaml:{message}" in result.stderr) == (status, True)


def test_a_missing_directory_of_maps_is_an_error(history, repo):
    assert "mpas: there is no such directory" in repo.run("notes", "draft", "--maps-from", "mpas").stderr
