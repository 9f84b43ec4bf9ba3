import random
import shutil
import time

import pytest

from tests.support.python_tree import MAIN_BLOCK, directives, manifest, run

FOLDERS = ["", "a/", "a/b/", "a/b/c/", "d/", "d/e/"]
NAMES = ["__init__.py", "__main__.py", "conftest.py", "x.py", "x.pyi", "y.py", "test_x.py", "__test__.py"]
MODULES = ["a", "a.x", "a.b.y", "b.x", "a.b.c.x", "d.e", "e.y", "x", "lib", "os"]
DIRECTIVES = [
    "python_root",
    "python_ignore_files y.py",
    "exclude b",
    "resolve py lib //other",
    "python_generation_mode_per_file_include_init true",
    "python_resolve_sibling_imports true",
    "python_extension disabled",
    "python_generation_mode package",
]


def source(rng):
    forms = [
        "import {}",
        "from . import y",
        "from ..x import z",
        "if TYPE_CHECKING:\n    import {}",
        "from {} import x",
        MAIN_BLOCK,
    ]
    return "\n".join(form.format(rng.choice(MODULES)) for form in rng.sample(forms, rng.randrange(3)))


def edit(repo, rng):
    folder, sources = rng.choice(FOLDERS), sorted(repo.root.rglob("*.py*"))
    action = rng.choice(["write"] * 4 + ["delete", "rename", "directive", "manifest", "remove folder", "remove build"])
    if action == "write" or not sources:
        repo.write({folder + rng.choice(NAMES): source(rng)})
    elif action == "delete":
        rng.choice(sources).unlink()
    elif action == "rename":
        (repo.root / folder).mkdir(parents=True, exist_ok=True)
        rng.choice(sources).rename(repo.root / folder / rng.choice(NAMES))
    elif action == "manifest":
        modules = {rng.choice(["lib", "x"]): rng.choice(["one", "two"]), "pytest": "pytest"}
        repo.write({f"{folder}gazelle_python.yaml": manifest(**modules)})
    elif folder and action == "directive":
        repo.write({f"{folder}BUILD.bazel": directives(rng.choice(DIRECTIVES))})
    elif folder and action == "remove build":
        (repo.root / folder / "BUILD.bazel").unlink(missing_ok=True)
    elif folder:
        shutil.rmtree(repo.root / folder, ignore_errors=True)


@pytest.mark.parametrize("seed", [1])
@pytest.mark.parametrize("mode", ["package", "file", "project"])
def test_the_cached_result_equals_a_cold_one(repo, tmp_path, monkeypatch, mode, seed):
    def outcome():
        result = repo.run("build-files", "-mode=diff", "--verbose")
        return result.status, sorted(result.stdout.splitlines()), result.stderr

    rng = random.Random(f"{mode}{seed}")
    root = directives(f"python_generation_mode {mode}", "python_validate_import_statements false")
    files = {folder + name: source(rng) for folder in FOLDERS for name in rng.sample(NAMES, 2)}
    run(repo, files | {"BUILD.bazel": root, "kubewright.toml": "[python]\npytest = true"})
    changed = 0
    for step in range(25):
        edit(repo, rng)
        # Files newer than a tick of the clock are never taken from the cache, which would leave it untested.
        time.sleep(0.025)
        cached = outcome()
        with monkeypatch.context() as cold:
            cold.setenv("KUBEWRIGHT_CACHE_DIR", str(tmp_path / f"cold{step}"))
            assert cached == outcome(), step
        changed += bool(cached[1])
        repo.run("build-files")
        time.sleep(0.025)
        assert not repo.run("build-files", "-mode=diff").stdout, step
    assert changed >= 5
