import json

from tests.support.buildfiles import generate, go, rules


def settings(**keys):
    return {".kazelcfg.json": json.dumps({"GoPrefix": "example.com/m", **keys})}


def test_every_package_lists_its_files_and_the_nearest_packages_below(repo):
    files = {
        "BUILD.bazel": "# gazelle:exclude docs\n",
        "docs/BUILD.bazel": "",
        "_out/BUILD.bazel": "",
        "a/b/b.go": go("b"),
    }
    generate(repo, files | settings(AddSourcesRules=True, SkippedPaths=["^_.*"]))
    assert rules(repo, "")["all-srcs"]["srcs"] == [":package-srcs", "//a/b:all-srcs", "//docs:all-srcs"]
    assert "bazel-*/**" in rules(repo, "")["package-srcs"]["srcs"]
    assert rules(repo, "docs")["package-srcs"] == {
        "kind": "filegroup",
        "srcs": 'glob(["**"])',
        "tags": ["automanaged"],
        "visibility": ["//visibility:private"],
    }
    assert rules(repo, "_out") == {}
    generate(repo, {"a/a.go": go("a")})
    assert "//a:all-srcs" in rules(repo, "")["all-srcs"]["srcs"]
    assert list(rules(repo, "a")) == ["a", "package-srcs", "all-srcs"]


def test_a_filegroup_without_the_tag_is_its_authors(repo):
    generate(
        repo, settings(AddSourcesRules=True) | {"a/BUILD.bazel": 'filegroup(name = "all-srcs", srcs = ["mine"])\n'}
    )
    assert rules(repo, "a")["all-srcs"]["srcs"] == ["mine"]


def test_the_tag_index_follows_the_sources(repo):
    keys = {"K8sCodegenBzlFile": "tags.bzl", "K8sCodegenTags": ["gen"], "K8sCodegenBoilerplateFile": "licence.txt"}
    tagged = {
        "a/doc.go": go("a", head="// +k8s:gen=x,y\n// +k8s:other=z"),
        "a/a_test.go": go("a", head="// +k8s:gen=no"),
    }
    generate(repo, settings(**keys) | tagged | {"licence.txt": "# Terms.\n\n"})
    generate(repo, {"b/doc.go": go("b", body="// +k8s:gen=x\r\ntype T int\n")})
    index = {}
    exec(repo.read("tags.bzl"), index)
    assert repo.read("tags.bzl").startswith("# Terms.\n\n# ####")
    assert index["tags_values_pkgs"] == {"gen": {"x": ["a", "b"], "y": ["a"]}}
    assert index["tags_pkgs_values"] == {"gen": {"a": ["x", "y"], "b": ["x"]}}


def test_the_older_openapi_key_updates_the_openapi_rule(repo):
    tagged = go("p", head="// +k8s:openapi-gen=true")
    rule = {"pkg/generated/openapi/BUILD.bazel": 'openapi_library(name = "o", tags = ["automanaged"])\n'}
    generate(repo, settings(K8sOpenAPIGen=True) | rule | {"pkg/p/doc.go": tagged, "staging/src/x.io/p/doc.go": tagged})
    found = rules(repo, "pkg/generated/openapi")["o"]
    assert (found["openapi_targets"], found["vendor_targets"]) == (["pkg/p"], ["x.io/p"])


def test_an_unknown_key_is_refused_by_name(repo):
    repo.write(settings(AddSourceRules=True))
    result = repo.run("build-files")
    assert result.status == 1 and 'did you mean "AddSourcesRules"?' in result.stderr
