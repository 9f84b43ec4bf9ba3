import os
import time
from pathlib import Path

from kubewright.repo.cache import Cache


def leave(cache, name, days):
    """What another build of kubewright, or another command, left there some days ago."""
    directory = Path(cache.make_directory(), name)
    directory.mkdir()
    (directory / "file").touch()
    os.utime(directory, (time.time() - days * 86_400,) * 2)
    return directory


def test_a_few_builds_keep_their_values_side_by_side(tmp_path):
    cache = Cache(str(tmp_path))
    others = [leave(cache, f"values-{days:08x}", days) for days in range(1, 6)]
    cache.store("name", 1)
    assert cache.load("name") == 1 and [each.exists() for each in others] == [True, True, True, False, False]


def test_the_values_of_an_abandoned_work_tree_go_and_its_other_state_stays(tmp_path):
    abandoned, recent = Cache(str(tmp_path / ".abandoned")), Cache(str(tmp_path / "recent"))
    left = [
        leave(abandoned, "values-0000000a", 31),
        leave(abandoned, "queue", 31),
        leave(recent, "values-0000000a", 29),
    ]
    Cache(str(tmp_path)).store("name", 1)
    assert [each.exists() for each in left] == [False, True, True]


def test_shelves_and_work_trees_share_no_values(tmp_path):
    Cache(str(tmp_path)).store("name", 1)
    assert Cache(str(tmp_path), shelf="part").load("name") is Cache(str(tmp_path / "other")).load("name") is None
