import json

import pytest
import yaml

from tests.support.python_tree import deps, directives, generate, manifest, run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Adds a distribution to the active virtual environment."""
    site = tmp_path / "env/lib/python3.99/site-packages"
    site.mkdir(parents=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))

    def install(name, *files, requires=(), extra=None):
        folder = site / f"{name}-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\n" + "".join(f"Requires-Dist: {each}\n" for each in requires))
        (folder / "RECORD").write_text("".join(f"{file},,\n" for file in files))
        for file, text in (extra or {}).items():
            (folder / file).write_text(text)

    return install


def updated(repo, files=None):
    assert run(repo, files or {}, "update-manifest").status == 0
    assert repo.run("build-files", "update-manifest", "-mode=diff").stdout == ""
    return yaml.safe_load(repo.read("gazelle_python.yaml"))["manifest"]["modules_mapping"]


def test_the_nearest_manifest_that_has_a_module_names_it_in_its_own_style(repo):
    style = directives("python_manifest_file_name deps.yaml", "python_label_normalization pep503")
    inner = {"a/BUILD.bazel": style + directives("python_label_convention py_$distribution_name$")}
    inner |= {"a/deps.yaml": manifest("inner", one="The_One"), "a/b/x.py": "import one, two"}
    generate(repo, inner | {"gazelle_python.yaml": manifest(one="one", two="The_Two")})
    assert deps(repo, "a/b") == ["@inner//py-the-one", "@pip//the_two"]


def test_a_manifest_above_the_directive_that_turns_python_on_is_found(repo):
    files = {"kubewright.toml": "", "a/b/BUILD.bazel": directives("python_root"), "a/b/x.py": "import one"}
    for name in ("first", "second"):
        generate(repo, files | {"gazelle_python.yaml": manifest(one=name)})
        assert deps(repo, "a/b") == [f"@pip//{name}"]


def test_the_pip_repository_may_have_the_name_of_the_workspace(repo):
    generate(
        repo, {"WORKSPACE": 'workspace(name = "pip")', "gazelle_python.yaml": manifest(a="a"), "b/x.py": "import a"}
    )
    assert deps(repo, "b") == ["@pip//a"]


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("manifest:\n  modules_mapping: a: b\n", "2: this is not valid YAML"),
        ("manifest:\n  modules_mapping:\n  - a\n", "3: this must be a mapping"),
        ("manifest:\n  module_mapping:\n", '2: "module_mapping" is not a key; did you mean "modules_mapping"?'),
        ("manifest:\n  modules_mapping:\n    a: a\n", "2: no pip repository is named"),
        (manifest(a="a >= 2"), '3: "a >= 2" cannot be part of a label'),
        (manifest(a=""), "3: a name is missing"),
    ],
)
@pytest.mark.parametrize("command", ["update", "update-manifest"])
def test_a_wrong_manifest_is_reported_at_its_line_and_left_alone(repo, text, start, command):
    result = run(repo, {"gazelle_python.yaml": text, "b/x.py": "import a", "c/x.py": "import a"}, command)
    assert result.status != 0
    assert result.stderr.count(f"gazelle_python.yaml:{start}") == 1
    assert repo.read("gazelle_python.yaml") == text


def test_a_new_manifest_has_the_shortest_names_and_nothing_of_the_platform_or_installer(repo, install):
    install("PyYAML", "yaml/__init__.py", "yaml/a.py", "yaml/__pycache__/a.cpython-311.pyc", "../../bin/x.py")
    install("fast.thing", "fast.cpython-311-x86_64-linux-gnu.so", "_fast.abi3.so", "a1__mypyc.so", "fast.libs/z.so")
    install("sloppy", "on.py", "tests/__init__.py")
    install("types-PyYAML", "yaml-stubs/__init__.pyi")
    install("pip", "pip/__init__.py")
    expected = {"yaml": "pyyaml", "fast": "fast_thing", "on": "sloppy", "types_pyyaml": "types_pyyaml"}
    assert updated(repo) == expected
    generate(repo, {"a/x.py": "import on, yaml.a"})
    assert deps(repo, "a") == ["@pip//pyyaml", "@pip//sloppy"]


def test_namespace_packages_are_split_among_their_distributions(repo, install):
    install("protobuf", "google/protobuf/__init__.py", "google/protobuf/any.py")
    install("storage", "google/cloud/storage/__init__.py")
    install("one", "old/__init__.py", "old/one.py")
    install("two", "old/__init__.py", "old/two/__init__.py")
    expected = {"google.protobuf": "protobuf", "google.cloud.storage": "storage", "old.one": "one", "old.two": "two"}
    assert updated(repo) == expected


def test_the_repository_itself_is_left_out_and_other_editable_installs_are_not(repo, install):
    for name, source in (("own", repo.root), ("other", repo.root.parent / "other")):
        origin = json.dumps({"url": source.as_uri(), "dir_info": {"editable": True}})
        install(name, f"__editable___{name}_finder.py", extra={"direct_url.json": origin, "top_level.txt": name})
    assert updated(repo) == {"other": "other"}


def test_the_old_manifest_settles_what_the_environment_cannot(repo, install):
    for name in ("opencv", "opencv-headless"):
        install(name, "cv2/__init__.py", "cv2/data.py")
    install("Click", "click/__init__.py", requires=['colorama; os_name == "nt"', 'gone; extra == "docs"'])
    install("setuptools", "setuptools/__init__.py")
    kept = {"cv2": "opencv_headless", "click": "Click", "colorama": "colorama", "setuptools": "setuptools"}
    assert updated(repo, {"gazelle_python.yaml": manifest(**kept, gone="gone")}) == kept


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_layout_and_the_repository_name_stay(repo, install, ending):
    install("a", "a.py")
    install("b", "b.py")
    text = "# Top\nmanifest:\n modules_mapping:\n{}   # Why\n   b: b  # pinned\n{} pip_deps_repository_name: mine\n"
    updated(repo, {"gazelle_python.yaml": text.format("", "   c: c\n").replace("\n", ending).encode()})
    assert repo.read("gazelle_python.yaml") == text.format("   a: a\n", "").replace("\n", ending)


def test_a_manifest_in_brackets_or_without_entries_is_written_out(repo, install):
    old = "# Top\nmanifest: {modules_mapping: {z: z}, pip_repository: {name: mine}}\n"
    assert updated(repo, {"gazelle_python.yaml": old}) == {}
    install("a", "a.py")
    updated(repo)
    assert repo.read("gazelle_python.yaml") == "# Top\n" + manifest("mine", a="a")


def test_the_directive_names_the_file_to_write(repo, install):
    install("a", "a.py")
    run(repo, {"sub/BUILD": directives("python_manifest_file_name deps.yaml")}, "update-manifest", "sub")
    assert repo.read("sub/deps.yaml").endswith(manifest(a="a"))


def test_an_environment_that_is_gone_is_named(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(repo.root / "gone"))
    assert "gone: this environment has no site-packages" in run(repo, {}, "update-manifest").stderr


def test_a_manifest_that_lists_every_submodule_is_read_and_updated(repo, install):
    modules = {f"large.submodule_{number}": "large" for number in range(51_000)}
    generate(repo, {"gazelle_python.yaml": manifest(**modules), "a/x.py": "import large.submodule_7"})
    assert deps(repo, "a") == ["@pip//large"] and len(repo.read("gazelle_python.yaml")) > 1 << 20
    install("large", "large/__init__.py")
    assert updated(repo) == {"large": "large"}
