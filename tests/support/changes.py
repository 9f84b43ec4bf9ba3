"""Asks what some changed paths affect in a scratch repository."""

from kubewright.index.affected import affected
from kubewright.index.tree import Index
from kubewright.repo.config import Config
from kubewright.repo.workspace import Workspace

GO = 'load("@io_bazel_rules_go//go:def.bzl", "go_binary", "go_library", "go_test")\n'


def answer(repo, *paths, settings=None):
    workspace = Workspace(str(repo.root))
    if settings:
        workspace.config = Config({type(settings): settings})
    index = Index(workspace)
    found = affected(index, paths)
    index.save()
    return found


def reached(repo, *paths, **options):
    """The labels, which must not have been widened to everything."""
    found = answer(repo, *paths, **options)
    assert not found.everything, found.reason
    return found.labels


def go_package(name, *deps):
    """The files of a library with its test, as Gazelle writes them."""
    return {
        f"{name}/lib.go": "",
        f"{name}/lib_test.go": "",
        f"{name}/BUILD.bazel": GO
        + f'go_library(name = "lib", srcs = ["lib.go"], importpath = "example.com/{name}", deps = {list(deps)})\n'
        + 'go_test(name = "test", srcs = ["lib_test.go"], data = glob(["testdata/**"]), embed = [":lib"])\n',
    }
