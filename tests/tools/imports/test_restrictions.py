import json

import pytest

from tests.support.go_trees import API, KIT, MAIN, go, link_into_vendor, module, staged_modules

OLD_BOSS = {"vendor/k8s.io/gengo/examples/import-boss/generators/import_restrict.go": go("generators")}


def rules(*entries, key="rules"):
    fields = "selectorRegexp", "allowedPrefixes", "forbiddenPrefixes", "transitive"
    return json.dumps({key: [dict(zip(fields, entry, strict=False)) for entry in entries]}, indent="\t")


def report(repo, files):
    repo.write({"go.mod": module(MAIN)} | files)
    result = repo.run("imports", "check")
    assert result.status == bool(result.stdout), result.stderr
    return result.stdout


@pytest.mark.parametrize(
    ("entries", "objection"),
    [
        ([("^net", ["net"])], None),
        ([("^net", ["net/"])], None),
        ([("^net", [""])], None),
        ([("^os", [])], None),
        ([("^net", ["net/ht"])], "does not allow"),
        ([("http", ["net"], ["net/http"])], "forbids"),
        ([("^net", []), ("http", ["net/http"])], None),
        ([("^net", ["net"]), ("http", [], [""])], None),
        ([("", [], [""]), ("http", ["net"])], "forbids"),
    ],
)
def test_the_first_rule_that_decides_wins(repo, entries, objection):
    found = report(repo, {"a/a.go": go("a", "net/http"), "a/.import-restrictions": rules(*entries)})
    assert found == (
        f"a/a.go:4: imports net/http, which a/.import-restrictions:3 {objection}; drop the import or change the rule\n"
        if objection
        else ""
    )


@pytest.mark.parametrize(
    "content",
    [
        b"rules:\n  - selectorRegexp: net\n    forbiddenPrefixes:\n      - ''\n",
        b'\xef\xbb\xbf{\r\n\t"Rules": [{"SelectorRegexp": "net", "AllowedPrefixes": null}],\r\n"CurrentImports":[]}',
        b'{"rules": [{"selectorRegexp": " net ", "forbiddenPrefixes": ["net "]}]}',
        b"---\n# None of it.\nRULES: [{selectorregexp: net, transitive: false}]\ninverseRules:\n",
    ],
)
def test_json_and_yaml_are_read_in_any_case(repo, content):
    assert report(repo, {"a/a_test.go": go("a", "net"), "a/.import-restrictions": content}).startswith("a/a_test.go:4")


def test_files_above_apply_up_to_the_module_and_the_nearest_goes_first(repo):
    files = {".import-restrictions": rules(("^net", [], [""])), "a/.import-restrictions": rules(("^net", ["net/url"]))}
    files |= {"a/b/b.go": go("b", "net/http", "net/url"), "c/go.mod": module("c.io/c"), "c/c.go": go("c", "net")}
    assert report(repo, files).splitlines() == [
        "a/b/b.go:4: imports net/http, which .import-restrictions:3 forbids; drop the import or change the rule"
    ]


def test_a_transitive_rule_shows_the_chain_and_follows_vendor_but_not_tests(repo):
    files = {"a/a.go": go("a", f"{MAIN}/b"), "b/b.go": go("b", "x.io/c"), "vendor/x.io/c/c.go": go("c", "net/http")}
    files |= {"b/b_test.go": go("b", "net/url"), "b/gen.go": "//go:build ignore\n\n" + go("main", "net/rpc")}
    assert report(repo, files | {"a/.import-restrictions": rules(("^net", [], [""]))}) == ""
    assert report(repo, {"a/.import-restrictions": rules(("^net", [], [""], True))}).splitlines() == [
        "a/a.go:4: leads to net/http, which a/.import-restrictions:3 forbids; break the chain or change the rule",
        f"    a/a.go:4: imports {MAIN}/b",
        "    b/b.go:4: imports x.io/c",
        "    vendor/x.io/c/c.go:4: imports net/http",
    ]


def test_every_package_that_reaches_a_forbidden_one_is_reported(repo):
    files = {"p/a/a.go": go("a", f"{MAIN}/clean"), "clean/c.go": go("clean", "os"), "bad/b.go": go("bad", "net")}
    files |= {f"p/{name}/x.go": go(name, f"{MAIN}/clean", f"{MAIN}/bad") for name in "bc"}
    found = report(repo, files | {"p/.import-restrictions": rules(("^net", [], [""], True))})
    assert [line.partition(":")[0] for line in found.splitlines() if "leads" in line] == ["p/b/x.go", "p/c/x.go"]


@pytest.mark.parametrize(("transitive", "culprits"), [(False, ["c/c.go"]), (True, ["c/c.go", "d/d.go"])])
def test_inverse_rules_judge_importers(repo, transitive, culprits):
    files = {"a/a.go": go("a"), "a/a_test.go": go("a_test", f"{MAIN}/a"), "b/b.go": go("b", f"{MAIN}/a")}
    files |= {"c/c.go": go("c", f"{MAIN}/a"), "d/d.go": go("d", f"{MAIN}/b")}
    files["a/.import-restrictions"] = rules(("mono", [f"{MAIN}/b"], [], transitive), key="inverseRules")
    assert [line.partition(":")[0] for line in report(repo, files).splitlines() if line[0] != " "] == culprits


@pytest.mark.parametrize("choice", [OLD_BOSS, {"kubewright.toml": '[imports]\ndialect = "2017"'}])
def test_the_dialect_of_2017_reads_only_the_nearest_file_and_is_always_transitive(repo, choice):
    files = {"a/.import-restrictions": rules(("^net", ["net/u"])), "a/a.go": go("a", "net/url", f"{MAIN}/b")}
    files |= {"a/a_test.go": go("a", "net"), "a/free/.import-restrictions": "{}", "a/free/f.go": go("free", "net")}
    assert report(repo, files | choice | {"b/b.go": go("b")}) == ""
    assert report(repo, {"b/b.go": go("b", "net")}).startswith("a/a.go:4: leads to net")


def test_python_is_held_to_the_same_files(repo):
    files = {"app/low/a.py": "from ..high import b\nfrom app import lower\nimport app.low.c\n", "app/high/b.py": ""}
    files |= {"app/lower.py": "", "app/low/.import-restrictions": rules(("^app[.]", ["app.low"]))}
    assert [line.split(", ")[0] for line in report(repo, files).splitlines()] == [
        "app/low/a.py:1: imports app.high.b",
        "app/low/a.py:2: imports app.lower",
    ]


@pytest.mark.parametrize("base", [f"./{API}", "./vendor/example.io/api/"])
def test_import_restrictions_yaml_lists_what_a_tree_may_use_from_its_host(repo, base):
    entry = f"- baseImportPath: {base}\n  ignoredSubTrees: [{base}/free]\n  allowedImports: [example.io/log]\n"
    imports = "example.io/api/core/v1", "example.io/kit/cache", "example.io/log/v2", "example.io/logs", "other.io/x"
    repo.write(staged_modules() | {"hack/import-restrictions.yaml": entry})
    link_into_vendor(repo.root, API, KIT)
    files = {f"{API}/a/a_test.go": go("a", *imports), f"{API}/free/f.go": go("free", *imports)}
    found = report(repo, staged_modules() | files)
    assert [line.split()[2] for line in found.splitlines()] == ["example.io/kit/cache,", "example.io/logs,"]
    assert report(repo, staged_modules() | {"hack/import-restrictions.yaml": entry + "  excludeTests: true\n"}) == ""


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        (
            ".import-restrictions",
            "rules:\n- selector: x\n",
            ':2: "selector" is not a key; did you mean "selectorRegexp"',
        ),
        (".import-restrictions", "rules:\n- selectorRegexp: (\n", ":2: this selector is not a valid pattern"),
        (".import-restrictions", "rules:\n- allowedPrefixes: net\n", ":2: a list must stand here"),
        (".import-restrictions", "rules:\n- transitive: maybe\n", ":2: true or false must stand here"),
        (".import-restrictions", "rules:\n- selectorRegexp: [a]\n", ":2: text must stand here"),
        (".import-restrictions", "- a\n", ":1: a mapping must stand here"),
        (".import-restrictions", '{"Rules": [', ":2: this is not valid YAML"),
        (".import-restrictions", b"\xff\xfe{\0}\0", ":1: this is not UTF-8 text"),
        ("import-restrictions.yaml", "- allowedImports: []\n", ":1: this entry has no baseImportPath"),
    ],
)
def test_a_broken_file_is_a_finding_at_its_line(repo, name, content, problem):
    assert report(repo, {f"a/{name}": content}).startswith(f"a/{name}{problem}")
