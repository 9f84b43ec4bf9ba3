"""`owners report` and `owners codeowners`."""

import csv

TREE = {
    "=cmd/a": "",
    "net/OWNERS": "approvers: [net, both]\nreviewers: [reader]\n",
    "net/a.go": "",
    "net/dns/OWNERS": "approvers: [dns]\n",
    "api/OWNERS": "approvers: [both]\n",
}


def test_the_report_names_sole_approvers_load_and_unowned_code(repo):
    repo.write(TREE)
    report = repo.run("owners", "report", "--format", "json").json()
    assert [tuple(row.values()) for row in report["sole_approvers"]] == [
        ("api", "both", 1, 0),
        ("net/dns", "dns", 1, 2),
    ]
    assert [tuple(row.values()) for row in report["load"]] == [
        ("both", 3, 1, 4, 0),
        ("net", 2, 0, 3, 0),
        ("dns", 1, 1, 1, 0),
        ("reader", 0, 0, 0, 3),
    ]
    assert [(row["directory"], row["files"]) for row in report["unowned"]] == [("=cmd", 1)]
    table = repo.run("owners", "report", "net").stdout
    assert "  net/dns    dns        1          2\n" in table
    assert table.endswith("Unowned code: none\n")


def test_csv_cells_stay_text(repo):
    repo.write(TREE)
    rows = list(csv.DictReader(repo.run("owners", "report", "--format", "csv").stdout.splitlines()))
    assert (rows[-1]["section"], rows[-1]["directory"]) == ("unowned", "'=cmd")


def test_codeowners_repeats_inherited_approvers_and_names_its_losses(repo):
    repo.write(
        {
            "OWNERS": "filters:\n  '.*': {approvers: [root]}\n  '\\.mod$': {approvers: [deps]}\n",
            "go.mod": "",
            "my docs/OWNERS": "approvers: [docs]\nlabels: [docs]\n",
            "api/OWNERS": "options: {no_parent_owners: true}\napprovers: [api]\n",
            "api/go.mod": "",
            "same/OWNERS": "approvers: [root]\n",
            "[id]\n* @intruder/OWNERS": "approvers: [web]\n",
        }
    )
    result = repo.run("owners", "codeowners")
    rules = [line for line in result.stdout.splitlines() if line and not line.startswith("#")]
    assert rules == ["* @root", "/api/ @api", "/my\\ docs/ @docs @root", "/go.mod @deps @root"]
    assert [line.split()[3].rstrip(";") for line in result.stderr.splitlines()] == ["filters", "labels", "paths"]
    assert "/my\\ docs/ @docs\n" in repo.run("owners", "codeowners", "--nearest").stdout


def test_codeowners_will_not_hand_a_blocked_directory_to_its_parents(repo):
    repo.write(TREE | {"net/dns/OWNERS": "["})
    result = repo.run("owners", "codeowners")
    assert (result.status, result.stdout) == (1, "")
