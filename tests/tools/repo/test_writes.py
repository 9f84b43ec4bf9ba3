import os

import pytest

from kubewright.repo.errors import UserError
from kubewright.repo.writes import Edit, apply_edits, unified_diff


def test_a_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "real").chmod(0o751)
    (tmp_path / "link").symlink_to("real")
    apply_edits(str(tmp_path), [Edit("link", b"old", b"new")])
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o751


def test_when_one_edit_fails_the_others_are_undone(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(OSError):
        apply_edits(
            str(tmp_path), [Edit("a", b"old", b"new"), Edit("b", None, b"made"), Edit("a/c", None, b"impossible")]
        )
    assert os.listdir(tmp_path) == ["a"] and (tmp_path / "a").read_bytes() == b"old"


def test_a_file_that_someone_changed_meanwhile_is_not_overwritten(tmp_path):
    (tmp_path / "a").write_bytes(b"theirs")
    with pytest.raises(UserError, match="a: the file changed"):
        apply_edits(str(tmp_path), [Edit("b", None, b"made"), Edit("a", b"old", b"new")])
    assert os.listdir(tmp_path) == ["a"]


def test_a_diff_applies_with_git_whatever_the_line_ends(repo):
    repo.write({"a": b"one\r\ntwo"})
    patch = unified_diff(Edit("a", b"one\r\ntwo", b"one\r\nthree\x0c\n"))
    repo.write({"patch": patch.encode()})
    repo.git("apply", "patch")
    assert repo.read("a") == "one\r\nthree\x0c\n"
