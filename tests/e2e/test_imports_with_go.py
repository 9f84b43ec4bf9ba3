"""Holds fixes and moves against the real go command and gofmt."""

import itertools
import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.go_trees import API, KIT, MAIN, go, module, snapshot, staged_modules
from tests.support.scratch import Scratch

QUEUE = f"{MAIN}/pkg/queue"
LIBRARY = """\
type Item struct{ Size int }

type Kind string

const (
	Small Kind = "small"
	Large Kind = "large"
)

var Last v1.Pod

func New() Item { return Item{} }"""

# Each uses the package where its name decides a column, or means something else too.
USES = {
    "columns": """\
type T struct {
	queue.Item // embedded
	A queue.Kind `json:"a"` // tagged
	longer map[string]int // plain
	c *queue.Item
}

var (
	x queue.Kind = "x" // typed
	yy = queue.Small // untyped
	zzz int = 1
)

var sizes = map[queue.Kind]int{
	queue.Small: 1, // one
	"a key of some length": 22, // two
	queue.Large: 333,
}

func f() queue.Item { return queue.New() }
func longer(a, b int) int { return a + b }""",
    "shadows": """\
func f(items []queue.Item) int {
	for _, queue := range items {
		_ = queue.Size
	}
	if queue := queue.New(); queue.Size > 0 {
		return queue.Size
	} else if queue.Size < 0 {
		return 0
	}
	switch queue := any(queue.New()).(type) {
	case queue.Item:
		return queue.Size
	}
	select {
	case queue := <-make(chan queue.Item):
		_ = queue.Size
	default:
	}
	_ = func(queue queue.Item, other queue.Kind) int { return queue.Size }
	var _ func(queue int) queue.Item
	var _ interface{ Get(queue int) (queue.Item, error) }
	_ = struct{ queue queue.Item }{queue: queue.New()}.queue.Size
	var queue = queue.New() // queue.New
	return queue.Size + len("queue.New")
}""",
    "local": "func f(store int) (queue.Item, int) { return queue.New(), store }",
    "elsewhere": "func f(store int) int { return store }\n\nvar _ = queue.New()",
    "receiver": "type T[E any] []E\n\nfunc (*T[store]) f() { queue.New() }",
    "global": "var store = queue.New()",
    "builtin": "var _ = new(queue.Item)",
    "long": "func aFunctionOnOneLine(first, second, third queue.Item) (queue.Item, int) { return first, 1234567890 }",
}


def run(directory, *command):
    offline = {"GOPROXY": "off", "GOFLAGS": "", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    done = subprocess.run(command, cwd=directory, env=os.environ | offline, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} in {directory}:\n{done.stderr}"
    return done.stdout


def write_project(repo, uses=USES, work=False):
    files = staged_modules() | {f"pkg/{name}/a.go": go("a", QUEUE, body=USES[name]) for name in uses}
    files |= {
        "pkg/queue/queue.go": go("queue", "example.io/api/core/v1", body=LIBRARY),
        "pkg/queue/queue_test.go": go("queue_test", QUEUE, body="var _ = queue.New()"),
        "pkg/queue/internal/heap/heap.go": go("heap"),
        "pkg/queue/fifo/fifo.go": go("fifo", f"{QUEUE}/internal/heap"),
        "pkg/sibling/a.go": go("a", QUEUE, body="var _ queue.Item"),
        "pkg/sibling/b.go": go("a", body="func store() {}"),
        "pkg/rival/a.go": go("a", QUEUE, 'store "example.io/kit/cache"', body="var _, _ = queue.New(), store.Last"),
        "cmd/ctl/main.go": go("main", "example.io/kit/cache", body="func main() { _ = cache.Last }"),
    }
    if work:
        names = {"go.mod": MAIN, f"{API}/go.mod": "example.io/api", f"{KIT}/go.mod": "example.io/kit"}
        files |= {path: module(name) for path, name in names.items()}
        files["go.work"] = f"go 1.22\n\nuse (\n\t.\n\t./{API}\n\t./{KIT}\n)\n"
    repo.write(files)
    run(repo.root, "gofmt", "-w", ".")


def move(repo, old, new):
    result = repo.run("imports", "move", old, new)
    assert result.status == 0, result.stderr
    assert run(repo.root, "gofmt", "-d", ".") == ""


def build_and_vet(repo):
    for mod_file in repo.root.rglob("go.mod"):
        run(mod_file.parent, "go", "build", "-o", os.devnull, "./...")
        run(mod_file.parent, "go", "vet", "./...")


@pytest.mark.parametrize("work", [False, True], ids=["replace", "go.work"])
def test_go_builds_and_vets_every_module_after_each_move(repo, work):
    write_project(repo, work=work)
    repo.write({f"{KIT}/doc.go": go("kit")})
    for old, new in [
        ("pkg/queue", "pkg/util/store"),
        ("pkg/util/store", f"{KIT}/workqueue"),
        (f"{KIT}/workqueue", "staging/src/example.io/new"),
        (API, "staging/src/example.io/types"),
        (f"{KIT}/cache", "pkg/cache"),
        (KIT, "tools/kit"),
        ("cmd/ctl", "tools/kit/cmd/control"),
    ]:
        move(repo, old, new)
        build_and_vet(repo)


def test_a_qualifier_is_renamed_unless_the_new_name_is_taken(repo):
    write_project(repo)
    move(repo, "pkg/queue", "pkg/store")
    aliased = {path.parent.name for path in repo.root.rglob("a.go") if 'queue "' in path.read_text()}
    assert aliased == {"local", "receiver", "global", "sibling", "rival", "long"}
    assert 'var queue = store.New() // queue.New\n\treturn queue.Size + len("queue.New")' in repo.read(
        "pkg/shadows/a.go"
    )


def test_a_module_gets_the_outside_requirements_of_a_package_that_moves_in(repo):
    outside = module("other.io/log")
    repo.write(staged_modules() | {"third/log/go.mod": outside, "third/log/log.go": go("log")})
    repo.write({"go.mod": repo.read("go.mod") + "\nrequire other.io/log v1.2.3\n\nreplace other.io/log => ../log\n"})
    (repo.root / "third/log").rename(repo.root.parent / "log")
    repo.write({"pkg/a/a.go": go("a", "other.io/log"), "pkg/b/b.go": go("b", f"{MAIN}/pkg/a")})
    move(repo, "pkg/a", f"{API}/a")
    assert "require other.io/log v1.2.3" in repo.read(f"{API}/go.mod")
    build_and_vet(repo)


def test_fixed_imports_build_and_are_as_gofmt_leaves_them(repo):
    wrong = (
        f'"{MAIN}/{API}/core/v1" // types',
        '"example.io/api/core/v1"',
        '_ "example.io/kit/cache" // for its effects',
    )
    repo.write(staged_modules() | {"pkg/a/a.go": go("a", *wrong, body="var _ v1.Pod")})
    assert repo.run("imports", "fix").status == 0
    assert run(repo.root, "gofmt", "-d", ".") == ""
    build_and_vet(repo)


@pytest.mark.parametrize(
    ("shadows", "kept"), [([], ["corev1"]), (["corev1"], ["old"]), (["old", "corev1"], ["corev1", "old"])]
)
def test_two_aliases_become_one_unless_each_is_shadowed_where_the_other_is_used(repo, shadows, kept):
    functions = {"old": "func f(old int) { _ = corev1.Pod{} }", "corev1": "func g(corev1 int) { _ = old.Pod{} }"}
    body = "\n\n".join(["type T struct {\na old.Pod // one\nb corev1.Pod // two\n}", *map(functions.get, shadows)])
    imports = f'old "{MAIN}/{API}/core/v1"', 'corev1 "example.io/api/core/v1"'
    repo.write(staged_modules() | {"pkg/a/a.go": go("a", *imports, body=body)})
    run(repo.root, "gofmt", "-w", ".")
    assert repo.run("imports", "fix").status == 0
    assert re.findall(r'(\w+) "example.io', repo.read("pkg/a/a.go")) == kept
    assert run(repo.root, "gofmt", "-d", ".") == ""
    build_and_vet(repo)


def test_any_import_block_is_fixed_as_gofmt_would_leave_it_and_keeps_its_comments(repo):
    chance, count = random.Random(0), itertools.count()

    def spec():
        path = f"{chance.choice(['example.io/api', f'{MAIN}/{API}', 'example.dev'])}/p{chance.randrange(3)}"
        comment = chance.choice(["", "", " // note{}", " /* note{} */"]).format(next(count))
        return f'{chance.choice(["", "", "alias ", "_ "])}"{path}"{comment}\n'

    def declaration():
        lines = (chance.choice(["", "", "\n", f"// note{next(count)}\n"]) + spec() for _ in range(chance.randint(1, 5)))
        return chance.choice([f"import {spec()}", f"import (\n{''.join(lines)})\n"])

    names = [f"pkg/a/file{number}.go" for number in range(300)]
    repo.write(staged_modules() | {name: f"package a\n\n{declaration()}{declaration()}\nvar x int\n" for name in names})
    run(repo.root, "gofmt", "-w", ".")
    notes = [sorted(re.findall(r"note\d+", repo.read(name))) for name in names]
    assert repo.run("imports", "fix").status == 0
    assert run(repo.root, "gofmt", "-d", ".") == ""
    assert [sorted(re.findall(r"note\d+", repo.read(name))) for name in names] == notes


@settings(max_examples=25)
@given(
    uses=st.sets(st.sampled_from(sorted(USES))),
    parent=st.sampled_from(["pkg", "pkg/queue", "lib/deep", "aaa", KIT, f"{API}/core"]),
    name=st.sampled_from(["q", "store", "new", "v2", "work-queue", "averyveryverylongnameforapackagetohaveindeed"]),
)
def test_moving_there_and_back_restores_the_tree(uses, parent, name):
    with tempfile.TemporaryDirectory() as directory:
        repo = Scratch(Path(directory))
        write_project(repo, uses)
        repo.write({"WORKSPACE": "", ".kazelcfg.json": '{"AddSourcesRules": true}'})
        assert repo.run("verify", "--fix").status == 0
        before = snapshot(repo.root)
        move(repo, "pkg/queue", f"{parent}/{name}")
        assert repo.run("verify").stdout == ""
        move(repo, f"{parent}/{name}", "pkg/queue")
        assert snapshot(repo.root) == before
