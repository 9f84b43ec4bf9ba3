import pytest

from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace
from tests.support.scratch import Scratch


@pytest.mark.parametrize(
    ("markers", "root"),
    [
        (["top/.git", "top/a/WORKSPACE"], "top"),
        (["top/go.mod", "top/a/MODULE.bazel"], "top/a"),
        (["top/go.mod", "top/a/b/go.mod"], "top"),
        (["top/pyproject.toml", "top/a/pyproject.toml"], "top/a"),
        (["top/WORKSPACE/file"], "top/a/b"),
    ],
)
def test_the_root_is_gits_or_else_the_projects(tmp_path, markers, root):
    Scratch(tmp_path, git=False).write(dict.fromkeys([*markers, "top/a/b/file"], ""))
    assert Workspace.find(str(tmp_path / "top/a/b")).root == str(tmp_path.resolve() / root)


def test_a_path_is_inside_by_whole_segments(tmp_path):
    workspace = Workspace(str(tmp_path / "top"))
    assert workspace.relative(str(tmp_path / "top/a/../b/")) == "b"
    with pytest.raises(UserError, match="outside the repository"):
        workspace.relative(str(tmp_path / "topmost"))
