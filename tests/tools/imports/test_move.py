import os
import shutil

import pytest

from kubewright.repo.errors import UserError
from kubewright.repo.moves import Move, Relink, apply_move
from kubewright.repo.writes import Edit
from tests.support.go_trees import API, KIT, MAIN, go, link_into_vendor, module, snapshot, staged_modules

OLD, NEW = f"{MAIN}/pkg/old", f"{MAIN}/lib/fresh"


@pytest.fixture
def tree(repo):
    repo.write(staged_modules() | {"pkg/old/old.go": go("old"), "pkg/old/sub/sub.go": go("sub", OLD)})
    repo.write({"pkg/older/a.go": go("older", f"{OLD}/sub"), "cmd/main.go": go("main", f"{MAIN}/pkg/older")})
    return repo


def move(repo, old="pkg/old", new="lib/fresh"):
    result = repo.run("imports", "move", old, new)
    assert result.status == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("has_git", [True, False])
def test_importers_follow_a_module_whose_name_does_not_show_the_moved_directory(tree, has_git):
    build = "# gazelle:resolve go {}/core/v1 @api//v1\n"
    user = {"app/a.go": go("app", "example.io/api/core/v1"), "app/BUILD": build.format("example.io/api")}
    tree.commit(files=user)
    if not has_git:
        shutil.rmtree(tree.root / ".git")
    move(tree, "staging", "libs")
    assert tree.read("app/a.go") == go("app", f"{MAIN}/libs/src/example.io/api/core/v1")
    assert tree.read("app/BUILD") == build.format(f"{MAIN}/libs/src/example.io/api")


def test_a_file_beside_the_directory_may_name_it_without_a_slash(tree):
    tree.commit(files={"pkg/BUILD": "# gazelle:exclude old\n", "pkg/a.go": go("pkg", body="//go:embed old")})
    assert "pkg/a.go:3: warning: still mentions" in move(tree, new="pkg/fresh")
    assert tree.read("pkg/BUILD").startswith("# gazelle:exclude fresh\n")


def test_a_label_may_name_a_moving_file_from_the_package_above(tree):
    rule = 'filegroup(\n    name = "data",\n    srcs = ["//pkg:{}/a.txt"],\n)\n'
    tree.commit(files={"pkg/BUILD": "", "pkg/data/a.txt": "", "app/BUILD": rule.format("data")})
    move(tree, "pkg/data", "pkg/files")
    assert tree.read("app/BUILD") == rule.format("files")


def test_a_file_that_repeats_an_import_past_the_limit_is_refused(tree):
    tree.write({"a/a.go": go("a", *[OLD] * 102)})
    result = tree.run("imports", "move", "pkg/old", "lib/fresh")
    assert result.status == 2 and "a/a.go: 101 imports repeat another, and at most 100" in result.stderr
    tree.write({"a/a.go": go("a", *[OLD] * 101)})
    move(tree)
    assert tree.read("a/a.go").count(NEW) == 1


@pytest.mark.parametrize(
    ("opening", "line", "closing"),
    [("var (", "V{:05} = {}.X", ")"), ("func G(old int) {}\n\nfunc F() {", "V{:05}({}.X)", "}")],
)
def test_a_block_of_many_thousands_of_lines_is_rewritten(tree, opening, line, closing):
    def source(path):
        lines = "".join(f"\t{line.format(number, path.rpartition('/')[2])}\n" for number in range(5000))
        return go("a", path, body=f"{opening}\n{lines}{closing}")

    tree.write({"a/a.go": source(OLD)})
    move(tree)
    assert tree.read("a/a.go") == source(NEW)


def test_another_modules_package_of_the_same_path_is_no_mention(tree):
    links = f"See https://example.com/mono.git/tree/main/pkg/old\nand {OLD}\nbut not `example.org/other/pkg/old`\n"
    tree.write({"app/a.go": go("app", "example.org/other/pkg/old/v1"), "README.md": links})
    assert [line.partition(" ")[0] for line in move(tree).splitlines()[1:]] == ["README.md:1:", "README.md:2:"]


def test_labels_are_read_in_the_workspace_that_they_belong_to(tree):
    def labels(inner):
        macro = 'DEPS = ["//{}:x", "@inner//{}:x"]\n'.format
        return {
            "inner/a.bzl": macro(inner, inner),
            "local/a.bzl": macro("old", inner),
            "released/a.bzl": macro("old", "old"),
            "a.bzl": macro("old", "old"),
        }

    tree.write(
        labels("old") | {"MODULE.bazel": "", "inner/old/BUILD": "", "inner/MODULE.bazel": 'module(name = "inner")'}
    )
    tree.write({"local/MODULE.bazel": 'local_path_override(module_name = "inner")', "released/MODULE.bazel": ""})
    move(tree, "inner/old", "inner/lib/fresh")
    assert {path: tree.read(path) for path in labels("")} == labels("lib/fresh")
    assert "in another Bazel workspace" in move(tree, "inner/lib/fresh", "fresh")


def test_a_sparse_checkout_is_refused(tree):
    tree.commit()
    tree.git("sparse-checkout", "set", "pkg/old")
    assert "sparse checkout" in tree.run("imports", "move", "pkg/old", "pkg/fresh").stderr
    assert tree.git("status", "--porcelain") == ""


def test_the_tree_moves_whole_and_only_whole_segments_are_rewritten(tree):
    data = {"OWNERS": "approvers: [net-approver]\n", "testdata/a b/é.go": go("x", OLD), "run.sh": b"\0\xff"}
    tree.write({f"pkg/old/{name}": content for name, content in data.items()})
    (tree.root / "pkg/old/run.sh").chmod(0o755)
    before = snapshot(tree.root)
    move(tree)
    after = snapshot(tree.root)
    assert [after[f"lib/fresh/{name}"] for name in data] == [before[f"pkg/old/{name}"] for name in data]
    assert "pkg/old" not in after
    assert tree.read("pkg/older/a.go") == go("older", f"{NEW}/sub")
    assert after["cmd/main.go"] == before["cmd/main.go"]


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("old", "lib/fresh", "fresh"),
        ("old_test", "lib/fresh", "fresh_test"),
        ("main", "lib/fresh", "main"),
        ("other", "lib/fresh", "other"),
        ("old", "lib/go-fresh", "old"),
        ("old", "lib/main", "old"),
        ("old", "lib/type", "old"),
        ("old", "pkg/old/v2", "v2"),
    ],
)
def test_a_package_that_is_named_after_its_directory_is_renamed(repo, before, new, after):
    def source(name, path):
        return f'// Package {name} is old.\npackage {name} // import "{MAIN}/{path}"\n'

    repo.write({"go.mod": module(MAIN), "pkg/old/a_test.go": source(before, "pkg/old")})
    move(repo, new=new)
    assert repo.read(f"{new}/a_test.go") == source(after, new)


def test_tags_options_and_restrictions_follow(tree):
    def files(path, up, name):
        full = f"{MAIN}/{path}"
        return {
            "pkg/older/doc.go": f"// +k8s:conversion-gen={full}/sub\n"
            f"// +k8s:deepcopy-gen:interfaces={full}.T,{OLD}er.T\n"
            f"// +k8s:defaulter-gen-input={up}\n//go:generate gen -i {full}/... {up}/sub\npackage older\n\n"
            f"var s = `\n// +k8s:conversion-gen={OLD}`\n",
            f"{path}/a.proto": f'option go_package = "{full};{name}";\n// option go_package = "{OLD}";\n',
            f"{path}/b.proto": f'import "{path}/a.proto";\nimport "{full}/a.proto";\noption go_package = "{name}";\n',
            "cmd/.import-restrictions": f"rules:\n- selectorRegexp: example[.]com/mono/{path}$\n"
            f'  allowedPrefixes: ["{full}/sub", {OLD}er]\n',
            "import-restrictions.yaml": f"- baseImportPath: ./{path}/\n  allowedImports:\n  - {full}\n",
            "kubewright.toml": f'[imports]\nexclude = ["{path}/sub", "pkg/older"]\n',
        }

    tree.write(files("pkg/old", "../old", "old"))
    move(tree)
    expected = files("lib/fresh", "../../lib/fresh", "fresh")
    assert {name: tree.read(name) for name in expected} == expected


def test_labels_follow_in_hand_written_rules_and_macros(tree):
    def files(path, name):
        return {
            f"{path}/BUILD": f"go_library(name='{name}', importpath='{MAIN}/{path}')\n"
            f"image(name='image', base=':{name}', cmd='$(location :{name})', repository='old')\n",
            "cmd/BUILD": f"# gazelle:resolve go {MAIN}/{path} //{path}\n"
            f'genrule(cmd="$(location //{path}:image) https://pkg/old", tools=["@//{path}", "@other//pkg/old"])\n'
            f'package_group(packages=["-//{path}/...", "//pkg/older/..."], x_defs={{"{MAIN}/{path}.Version": "1"}})\n',
            "defs.bzl": f'LABEL = Label("@mono//{path}/sub:all")\nload("//{path}:defs.bzl", "a")\n',
            "BUILD": f"# gazelle:exclude {path}/sub\n",
            "nested/BUILD": 'alias(actual="//pkg/old")\n',
        }

    tree.write(files("pkg/old", "old") | {"WORKSPACE": 'workspace(name = "mono")\n', "nested/WORKSPACE": ""})
    tree.write({"kubewright.toml": "[build-files]\nenabled = false\n"})
    move(tree)
    expected = files("lib/fresh", "fresh")
    assert {name: tree.read(name) for name in expected} == expected


MOVES = [
    ("pkg/old", "lib/fresh"),
    ("pkg/old", "pkg/old/v1"),
    ("pkg/old", f"{KIT}/fresh"),
    ("pkg/old", "staging/src/example.io/fresh"),
    (f"{KIT}/cache", "pkg/internal/store"),
    (f"{API}/core", f"{API}/base"),
    (API, "staging/src/example.io/types"),
    ("cmd", "tools/ctl"),
]


@pytest.mark.parametrize(("old", "new"), MOVES)
@pytest.mark.parametrize("naming", ["import", "go_default_library"])
def test_verify_still_passes_and_the_dry_run_is_the_same_change(tree, tmp_path, old, new, naming):
    root = f"# gazelle:go_naming_convention {naming}\n"
    tree.write({"WORKSPACE": "", "build/BUILD.root": root, ".kazelcfg.json": '{"AddSourcesRules": true}'})
    (tree.root / "BUILD.bazel").symlink_to("build/BUILD.root")
    tree.write({"pkg/old/old_test.go": go("old"), "pkg/use/a.go": go("use", "example.io/kit/cache")})
    tree.write({"cmd/run.go": go("main", body="func main() {}")})
    tree.run("verify", "--fix")
    assert tree.run("verify").status == 0
    tree.commit()
    before = snapshot(tree.root)
    patch = tree.run("imports", "move", old, new, "--dry-run").stdout
    assert snapshot(tree.root) == before
    copy = type(tree)(shutil.copytree(tree.root, tmp_path / "copy", symlinks=True), git=False)
    copy.git("apply", stdin=patch)
    move(tree, old, new)
    assert tree.run("verify").stdout == ""
    assert snapshot(copy.root) == snapshot(tree.root)


@pytest.mark.parametrize(
    ("old", "new", "links"),
    [("pkg/a", KIT, ["api", "kit"]), (API, KIT, ["kit"]), (API, "pkg/api", [])],
)
def test_links_in_vendor_follow_the_libraries_of_a_tree_without_modules(repo, old, new, links):
    repo.write({"WORKSPACE": "", "BUILD.bazel": f"# gazelle:prefix {MAIN}\n", f"{API}/core/a.go": go("core")})
    repo.write({"pkg/a/a.go": go("a"), "pkg/b/b.go": go("b", f"{MAIN}/pkg/a", "example.io/api/core")})
    link_into_vendor(repo.root, API)
    assert repo.run("verify", "--fix").status == 0
    move(repo, old, new)
    assert repo.run("verify").stdout == ""
    assert sorted(path.name for path in repo.root.glob("vendor/**/*") if path.is_symlink()) == links


def test_old_build_files_keep_their_style_and_hand_over_their_sources(repo):
    def build(*labels, attribute="srcs", name="all-srcs"):
        items = "".join(f'\n        "{label}",' for label in labels) + "\n    " if labels[1:] else f'"{labels[0]}"'
        return f'package()\nload("//:a.bzl", "rule")\nrule(\n    name = "{name}",\n    {attribute} = [{items}],\n)\n'

    def user(*packages):
        return build(*(f"//{package}:go_default_library" for package in packages), attribute="deps", name="a")

    linked = "vendor/example.io/api"
    repo.write({"WORKSPACE": "", "BUILD": f'go_prefix("{MAIN}")', "pkg/old/a.go": go("old"), f"{API}/z/z.go": go("z")})
    repo.write({"pkg/BUILD": build(":package-srcs", "//pkg/old:all-srcs"), "staging/BUILD": build(":package-srcs")})
    repo.write({"cmd/BUILD": user("pkg/old", f"{linked}/a", f"{linked}/z"), "pkg/old/BUILD": build(":package-srcs")})
    link_into_vendor(repo.root, API)
    before = snapshot(repo.root)
    move(repo, new=f"{linked}/old")
    assert repo.read("cmd/BUILD") == user(f"{linked}/a", f"{linked}/old", f"{linked}/z")
    assert repo.read("pkg/BUILD") == build(":package-srcs")
    assert repo.read("staging/BUILD") == build(":package-srcs", f"//{API}/old:all-srcs")
    move(repo, f"{API}/old", "pkg/old")
    assert snapshot(repo.root) == before


def test_importers_are_found_whatever_git_makes_of_them(tree):
    tree.commit(files={f"pkg/{name}/a.go": go(name, OLD) for name in ("ignored", "binary", "deleted")})
    tree.write({".gitignore": "ignored\n", ".gitattributes": "*.go binary\n", "pkg/deleted/a.go": None})
    tree.write({"pkg/untracked/a.go": go("untracked", OLD)})
    move(tree)
    assert all(NEW in tree.read(f"pkg/{name}/a.go") for name in ("ignored", "binary", "untracked"))


def test_generated_files_that_git_ignores_follow_but_ignored_directories_stay(tree):
    tree.write({".gitignore": "zz_*.go\n/out/\n", "cmd/zz_deepcopy.go": go("main", OLD), "out/a.go": go("a", OLD)})
    move(tree)
    assert (tree.read("cmd/zz_deepcopy.go"), tree.read("out/a.go")) == (go("main", NEW), go("a", OLD))


def test_ignored_files_move_along_if_they_stay_ignored(tree):
    tree.write({".gitignore": "logs/\n", "pkg/old/.gitignore": "/a.key\n", "pkg/old/a.key": "", "pkg/old/logs/a": ""})
    move(tree)
    assert tree.git("ls-files", "-oi", "--exclude-standard").split() == ["lib/fresh/a.key", "lib/fresh/logs/a"]


@pytest.mark.parametrize("directive", ["tool %s\n", "tool (\n\texample.dev/a\n\t%s\n)\n"])
def test_a_tool_in_go_mod_follows(tree, directive):
    start = tree.read("go.mod") + f"\nexclude {OLD}/apart v1.0.0\n\n"
    tree.write({"go.mod": start + directive % OLD})
    move(tree)
    assert tree.read("go.mod") == start + directive % NEW


def test_it_needs_no_git_repository(tree):
    shutil.rmtree(tree.root / ".git")
    move(tree)
    assert tree.read("pkg/older/a.go") == go("older", f"{NEW}/sub")


def test_links_keep_their_targets(tree):
    link_into_vendor(tree.root, API)
    (tree.root / "pkg/old/mod").symlink_to("../../go.mod")
    (tree.root / "cmd/old.txt").symlink_to("../pkg/old/old.go")
    move(tree, new="lib/deep/fresh")
    move(tree, API, "staging/src/example.io/types")
    assert tree.read("lib/deep/fresh/mod") == tree.read("go.mod")
    assert tree.read("cmd/old.txt") == go("fresh")
    assert os.listdir(tree.root / "vendor/example.io") == ["types"]
    assert "Pod" in tree.read("vendor/example.io/types/core/v1/types.go")


def test_mentions_that_are_left_are_listed(tree):
    tree.write({"hack/test.sh": "go test ./pkg/older\ngo test ./pkg/old/...\n", "pkg/README.md": "[a](old/OWNERS)\n"})
    tree.write({"cmd/a.go": go("main", body=f'var s = "{OLD}"'), ".gitignore": "/log\n", "log": "pkg/old\n"})
    assert [line.partition(": warning")[0] for line in move(tree).splitlines()[1:]] == [
        "cmd/a.go:3",
        "hack/test.sh:2",
        "pkg/README.md:1",
    ]


FENCE = "rules:\n- {selectorRegexp: mono/lib, transitive: %s}\n"


@pytest.mark.parametrize(
    ("files", "old", "new", "status", "reason"),
    [
        ({}, "pkg/none", "lib", 2, "no such directory"),
        ({}, "go.mod", "lib", 2, "this is a file"),
        ({}, "pkg/old", "pkg/old/", 2, "there already"),
        ({}, ".", "lib", 2, "root"),
        ({}, "pkg/old", "../outside", 2, "outside the repository"),
        ({}, "pkg/old", "vendor/old", 2, "vendor/"),
        ({}, "pkg/old", "pkg/older", 2, "pkg/older/a.go: this is in the way"),
        ({}, "pkg/old", "go.mod/old", 2, "go.mod: this is in the way"),
        ({"lib/sub/a.txt": ""}, "pkg/old", "lib", 2, "lib/sub/a.txt: this is in the way"),
        ({"pkg/old/sub/.git": ""}, "pkg/old", "lib", 2, "repository of its own"),
        ({".gitignore": "/out/\n"}, "pkg/old", "out/old", 2, "git would ignore"),
        ({}, "pkg/old", "lib/a b", 2, "import path may have only"),
        ({"app/a/__init__.py": ""}, "app/a", "app/a-b", 2, "Python could not import"),
        ({".gitignore": "/pkg/old/*.key", "pkg/old/tls.key": ""}, "pkg/old", "lib", 2, "would not as lib/tls.key"),
        ({}, "pkg/old", "lib/aux", 2, "device's name"),
        ({}, "pkg/old", "lib./old", 2, "ends with a dot"),
        ({}, "pkg/old/sub", "pkg/Older", 2, "pkg/older"),
        ({"lib/a/a.txt": ""}, "pkg/old", "lib/", 2, "write lib/old"),
        ({"app/a/__init__.py": ""}, "app/a", "json", 2, "standard library"),
        ({"app/a/__init__.py": "", "app/b.py": ""}, "app/a", "app/b", 2, "app/b.py: a directory of the same name"),
        ({"app/a/__init__.py": "", "app/b.py": ""}, "app/a", "app/b/a", 2, "app/b.py: a directory of the same name"),
        ({}, "pkg/old", "lib/internal/old", 1, "is internal to"),
        (
            {"pkg/internal/a.go": go("internal"), "pkg/old/a.go": go("old", f"{MAIN}/pkg/internal")},
            "pkg/old",
            "lib",
            1,
            "internal",
        ),
        ({}, "pkg/older", f"{KIT}/older", 1, "from the main repository"),
        ({"pkg/old/a.go": go("old", "example.io/kit/cache")}, "pkg/old", f"{API}/old", 1, "cycle of libraries"),
        ({"pkg/old/a.go": go("old", f"{MAIN}/lib/sub")}, "pkg/old", "lib", 1, "cycle of packages"),
        ({"pkg/older/.import-restrictions": FENCE % "false"}, "pkg/old", "lib", 1, "does not allow"),
        ({"cmd/.import-restrictions": FENCE % "true"}, "pkg/old", "lib", 1, "cmd/main.go:4: leads to"),
        ({"lib/.import-restrictions": "inverseRules: [{selectorRegexp: older}]"}, "pkg/old", "lib/a", 1, "not allow"),
    ],
)
def test_a_bad_move_is_refused_before_anything_is_touched(tree, files, old, new, status, reason):
    tree.write(files)
    before = snapshot(tree.root)
    result = tree.run("imports", "move", old, new)
    assert (result.status, snapshot(tree.root)) == (status, before)
    assert reason in result.stderr


def test_a_fault_that_is_there_already_does_not_stop_a_move(tree):
    tree.write({"pkg/old/.import-restrictions": "rules: [{selectorRegexp: mono}]"})
    assert tree.run("imports", "check").status == 1
    move(tree)


def test_a_tree_may_move_beside_subpackages_and_up_into_its_parent(tree):
    tree.write({"lib/fresh/other/a.go": go("other")})
    move(tree, "pkg/old/sub", "lib/sub/inner")
    move(tree, "lib/sub/inner", "lib/sub")
    move(tree)
    assert tree.read("lib/sub/sub.go") == go("sub", NEW)
    assert sorted(os.listdir(tree.root / "lib/fresh")) == ["old.go", "other"]


@pytest.mark.parametrize("new", ["lib/deep/fresh", "pkg/old/v1", "cmd"])
def test_a_move_that_fails_at_its_last_step_is_undone(tree, new):
    (tree.root / "link").symlink_to("go.mod")
    before = snapshot(tree.root)
    links = [Relink("link", "go.mod", "cmd"), Relink("vendor/x.io/a", None, "../../cmd")]
    with pytest.raises(UserError, match="changed while"):
        apply_move(str(tree.root), Move("pkg/old", new, {}, [Edit("go.mod", b"what was read", b"")], links))
    assert snapshot(tree.root) == before
