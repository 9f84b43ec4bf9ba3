"""Damages each kind of file that the generator and `init` read. A command may refuse one, but must not crash on it."""

import os
import random
import re

import pytest

SAMPLES = {
    "kubewright.toml": '[build-files]\nflags = ["-exclude=x/**", "-build_tags=a,b"]\n[python]\npytest = true\n',
    ".kazelcfg.json": '{"AddSourcesRules": true, "SkippedPaths": ["^_.*"], "K8sCodegenBzlFile": "tags.bzl"}',
    ".bazelignore": "# A remark.\nnode_modules\n",
    "REPO.bazel": 'ignore_directories(["**/out"])\n',
    "MODULE.bazel": 'module(name = "m")\ninclude("//:go.MODULE.bazel")\n',
    "go.MODULE.bazel": 'go_deps = use_extension("@g//:x.bzl", "go_deps")\ngo_deps.from_file(go_mod = "//:go.mod")',
    "WORKSPACE": "# gazelle:repository_macro deps.bzl%deps\n# gazelle:repository go_repository name=y importpath=y\n",
    "deps.bzl": 'def deps():\n    go_repository(name = "io_x_y", importpath = "x.io/y")\n',
    "go.mod": 'module "example.com/m"\nrequire (\n\tx.io/y v1.0.0 // indirect\n)\nreplace x.io/api => ./staging/api\n',
    "go.sum": "x.io/y v1.0.0 h1:a=\nx.io/y v1.0.0/go.mod h1:b=\n",
    "go.work": "go 1.22\nuse (\n\t.\n)\n",
    "BUILD.bazel": (
        "# gazelle:exclude {a,b}/[c-e]?/**\n# gazelle:resolve_regexp go z.io/(?P<n>.*) @z//${n}:$1\n"
        '# gazelle:map_kind go_test test //:t.bzl\n# gazelle:go_copts -D"a b"\n# gazelle:directive_file more\n'
        'TAGS = ["a"]\ngazelle(name = "gazelle", build_tags = TAGS, args = ["-external", "static"])\n'
    ),
    "more": "follow link\nproto_strip_import_prefix /a\ngo_search a example.com/a\nresolve go q.io :q\n",
    "hack/update.sh": 'bazel run //:gazelle -- fix \\\n  -exclude "$OUT" -go_prefix=example.com/m\n',
    "a/BUILD.bazel": (
        'load("@io_bazel_rules_go//go:def.bzl", "go_library")\ngo_library(name = "go_default_library", library = ":x",'
        ' srcs = ["a.go"] + select({"@io_bazel_rules_go//go/platform:linux": ["b.go"]}), deps = [":d"],  # keep\n)\n'
    ),
    "a/a.go": (
        "//go:build linux && (amd64 || !cgo)\n\n// +k8s:openapi-gen=true\npackage a\n\n"
        '// #cgo linux CFLAGS: -I${SRCDIR}/x\nimport "C"\nimport (\n\t_ "embed"\n\tz "z.io/z"\n\t"../b"\n)\n'
        '//go:embed "a.proto" all:[a-z]*\nvar s string\n'
    ),
    "a/a.proto": 'package a.b;\nimport public "a/c.proto";\noption go_package = "x/y;z";\nservice S {}\n',
    "p/p.py": "# gazelle:include_dep //a\nfrom . import (q as r)\nimport yaml\nif __name__ == '__main__': pass\n",
    "gazelle_python.yaml": "manifest:\n  modules_mapping:\n    yaml: pyyaml\n  pip_repository: {name: pip}\n",
}
COMMANDS = [
    "init --dry-run",
    "verify",
    "build-files fix -mode=diff",
    "build-files update-repos -from_file=go.work --dry-run",
]
ODDITIES = [
    *"\0\r\n\t \\\"'`$%{}[]()*?,:=/!#@\ufeffé",
    "",
    "..",
    "../..",
    "**",
    "//",
    "-",
    "1",
    "None",
    "[]",
    "{}",
    '""',
]


def damaged(text, rng):
    pieces = re.findall(r"\w+|.", text, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(pieces))
        pieces[place : place + rng.choice([0, 1, 1, 3])] = [rng.choice(rng.choice([ODDITIES, ODDITIES, pieces]))]
    return "".join(pieces).encode()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_gets_an_answer_or_a_message(repo, name):
    repo.write(SAMPLES)
    rng = random.Random(name)
    for _ in range(4):
        repo.write({name: (content := damaged(SAMPLES[name], rng))})
        for command in COMMANDS:
            result = repo.run(*command.split())
            assert result.status == 0 or result.stdout + result.stderr, (content, command)


@pytest.mark.parametrize(
    "files",
    [
        {"BUILD.bazel": "# gazelle:directive_file a\0"},
        {"MODULE.bazel": r'include("//:a\0")'},
        {"kubewright.toml": '[build-files]\nkazel-config = "a\\u0000"'},
    ],
)
def test_a_path_with_a_nul_is_refused(repo, files):
    repo.write(SAMPLES | files)
    result = repo.run("build-files")
    assert result.status == 1 and "a path cannot hold a NUL character" in result.stderr


@pytest.mark.parametrize("name", ["p/BUILD", "go.work", ".kazelcfg.json"])
def test_a_named_pipe_is_taken_for_no_file(repo, name):
    repo.write({"WORKSPACE": "", "p/a.txt": ""})
    os.mkfifo(repo.root / name)
    assert repo.run("verify").status == 0
