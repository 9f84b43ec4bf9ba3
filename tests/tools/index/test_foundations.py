"""The changes that reach every target."""

import pytest

from tests.support.changes import answer, go_package, reached


@pytest.fixture
def repo(repo):
    # This group holds every loose file, so that none widens the answer merely for having no place.
    repo.write({"BUILD": 'filegroup(name = "files", srcs = glob(["**"]))', **go_package("a"), **go_package("b")})
    repo.write({"tc/BUILD": 'toolchain(name = "tc", toolchain = "//a:lib")\nfilegroup(name = "x", srcs = ["//b:lib"])'})
    return repo


@pytest.mark.parametrize(
    "path",
    [
        *("WORKSPACE", "MODULE.bazel", "MODULE.bazel.lock", ".bazelrc", ".bazelversion", ".bazelignore", "x/defs.bzl"),
        *("go.mod", "staging/go.sum", "requirements_lock.txt", "uv.lock", "pnpm-lock.yaml", "kubewright.toml"),
    ],
)
def test_set_up_and_lock_files_reach_everything(repo, path):
    assert answer(repo, path).reason == f"{path} changed"


@pytest.mark.parametrize(
    "files",
    [
        {"WORKSPACE": 'register_toolchains("//tc")'},
        {"WORKSPACE": 'register_toolchains("//tc:all")'},
        {"MODULE.bazel": 'register_toolchains("//...")'},
        {"WORKSPACE": 'workspace(name = "w")\ngo_register_toolchains(nogo = "@w//a:lib")'},
        {"WORKSPACE": 'load("//:deps.bzl", "f")', "deps.bzl": 'def f():\n  native.register_toolchains("//tc:tc")'},
        {"WORKSPACE": 'load("//:names.scl", "TOOLCHAINS")', "names.scl": 'TOOLCHAINS = ["//tc:tc"]'},
        {"MODULE.bazel": 'include("//:go.MODULE.bazel")', "go.MODULE.bazel": 'sdk.nogo(nogo = "//a:lib")'},
        {"MODULE.bazel": 'e = use_extension("//:e.bzl", "e")', "e.bzl": 'FILE = Label("//a:lib.go")'},
        {"WORKSPACE": 'new_http_archive(build_file = "x.BUILD")', "x.BUILD": 'alias(actual = "@//a:lib")'},
        {"WORKSPACE": "http_archive(build_file_content = '''alias(actual = \"@//a:lib\")''')"},
        {"WORKSPACE": '[http_archive(patches = ["//a:%s.go" % name]) for name in NAMES]'},
        {"WORKSPACE": 'local_repository(name = "l", path = "l")', "l/p/BUILD": 'alias(actual = "@//a:lib")'},
        {"WORKSPACE": 'new_local_repository(name = "l", path = "./a")'},
        {"MODULE.bazel": 'go_deps.from_file(go_mod = "//:go.mod")', "go.mod": "replace example.com/a => ./a"},
        {".bazelrc": "build:ci --extra_toolchains=@other//:x,//tc"},
        {".bazelrc": "build --no//a:lib"},
        {".bazelrc": "try-import %workspace%/ci/options", "ci/options": "build \\\n --run_under=//a:lib"},
        {".bazelrc": 'build --workspace_status_command="./a/lib.go --short"'},
        {"kubewright.toml": '[bazel]\nflags = ["--platforms=//tc"]'},
    ],
)
def test_what_the_workspace_or_the_options_name_reaches_everything(repo, files):
    assert not answer(repo, "a/lib.go").everything
    repo.write(files)
    assert answer(repo, "a/lib.go").everything
    assert reached(repo, "b/lib.go") == ["//b:lib", "//b:test", "//tc:x"]


@pytest.mark.parametrize("path", ["file_lock.go", "clock.json", "testdata/go.mod"])
def test_a_file_that_only_looks_like_a_lock_file_does_not(repo, path):
    assert reached(repo, path) == ["//:files"]


def test_addresses_comments_filters_and_docstrings_name_nothing(repo):
    repo.write({".bazelrc": "# --platforms=//tc\ncoverage --instrumentation_filter=//a/...\nbuild --x=https://a:lib"})
    repo.write({"WORKSPACE": '"""See //a:lib."""\nhttp_archive(name = "a", urls = ["https://a:lib"], doc = "//tc")'})
    assert reached(repo, "a/lib.go") == ["//a:lib", "//a:test", "//tc:tc"]


@pytest.mark.parametrize(
    "files",
    [
        {".bazelignore": "b\n"},
        {".bazelrc": "build --deleted_packages=c,b"},
        {"WORKSPACE": 'local_repository(name = "b", path = "b")'},
    ],
)
def test_directories_that_bazel_takes_for_no_package_are_never_named(repo, files):
    repo.write(files)
    assert answer(repo, ".bazelversion").labels == ["//:files", "//a:lib", "//a:test", "//tc:tc", "//tc:x"]


def test_a_workspace_file_that_cannot_be_read_makes_any_change_reach_everything(repo):
    repo.write({"WORKSPACE": "#\nhttp_archive(\n"})
    assert answer(repo, "a/lib.go").reason == 'WORKSPACE:2: this "(" is never closed'
