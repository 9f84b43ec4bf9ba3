import contextlib
import hashlib
import os
import sqlite3
import time
from pathlib import Path

import pytest

from kubewright.forge.worktree import remove
from kubewright.repo.git import Git
from kubewright.submitqueue.journal import state_directory
from kubewright.submitqueue.runners.storage import Storage, scratch_directory, try_lock
from tests.support.queue import ToyQueue, make_branches, names

DAY = 24 * 3600


def make(path, days=0, size=0):
    """A file of some age, in a directory of the same age. It is sparse, and so takes no room."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)
    for each in (path, path.parent):
        os.utime(each, (time.time() - days * DAY,) * 2)
    return path


def storage_of(repo, base, stopped=None):
    git = Git(str(repo.root))
    state = state_directory(git, base)
    os.makedirs(state, exist_ok=True)
    return Storage(git, state, scratch_directory(git, state), 2.5e6, ([] if stopped is None else stopped).append)


def left(*paths):
    return [path.exists() for path in paths]


def test_logs_go_when_old_or_too_many_but_not_a_live_runs_or_a_users(repo):
    storage = storage_of(repo, "main")
    runs, abandoned = Path(storage.state, "runs"), Path(storage_of(repo, "release/1").state, "runs")
    kept = [make(runs / f"{1:012}/log", 1, 3 << 29), make(runs / "saved/log", 99), make(runs / f"{2:012}/alive", 99)]
    gone = [make(runs / f"{3:012}/log", 2, 1 << 30), make(abandoned / f"{4:012}/log", 15)]
    with try_lock(str(kept[-1])):
        storage.trim()
    assert all(left(*kept)) and not any(left(*gone))


def test_the_disk_caches_share_a_limit_and_lose_what_was_used_least_recently(repo):
    storage = storage_of(repo, "main")
    caches = [Path(place, "bazel-cache") for place in (storage.scratch, storage_of(repo, "other").scratch)]
    blobs = [make(caches[age % 2] / f"cas/00/{age:064}", age, 10**6) for age in range(4)]
    foreign = make(caches[0] / "notes.txt", 99)
    storage.trim()
    assert left(*blobs, foreign) == [True, True, False, False, True]


def test_nothing_behind_a_link_is_deleted_or_changed(repo, tmp_path):
    storage, theirs = storage_of(repo, "main"), tmp_path / "theirs"
    kept = [make(theirs / f"cas/00/{1:064}", 99), make(theirs / f"{1:012}/notes", 99)]
    (theirs / "cas").chmod(0o755)
    os.makedirs(storage.scratch)
    for link in (Path(storage.state, "runs"), Path(storage.scratch, "bazel-cache"), tmp_path / "tree"):
        link.symlink_to(theirs)
    storage.trim()
    assert all(left(*kept))
    remove(str(tmp_path / "tree"))
    assert left(tmp_path / "tree", *kept) == [False, True, True] and (theirs / "cas").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("whose", ["queue run", "the bot"])
def test_an_old_work_tree_goes_with_its_own_output_base_unless_it_is_in_use(repo, tmp_path, whose):
    stopped, other = [], storage_of(repo, "gone")
    scratch = Path(other.scratch) if whose == "queue run" else Path(other.state, "scratch")
    trees, outputs = [scratch / name for name in "1234"], []
    for tree, age in zip(trees, (15, 15, 15, 13), strict=True):
        name = "chosen" if tree.name == "2" else hashlib.md5(bytes(tree)).hexdigest()
        outputs.append(make(tmp_path / name / "server/server.pid.txt").parent.parent)
        make(tree / "read-only/file").parent.chmod(0o500)
        tree.chmod(0o500)
        make(tree.with_suffix(".lock"), age)
        tree.with_suffix(".outputs").write_text(f"{outputs[-1]}\n")
    downloads = [make(scratch / f"submodules/{age:016}/file") for age in (13, 15)]
    for download in downloads:
        make(download.parent.with_suffix(".lock"), int(download.parent.name))
    with try_lock(f"{trees[2]}.lock"):
        storage_of(repo, "main", stopped).trim()
    assert (left(*trees), left(*outputs)) == ([False, False, True, True], [False, True, True, True])
    assert (stopped, left(*downloads)) == ([str(trees[0])], [True, False])


def test_a_run_trims_and_one_that_floods_its_log_is_ended(repo):
    repo.commit("Start", {"README": ""})
    make_branches(repo, {"loud": {"loud": ""}})
    old = make(Path(storage_of(repo, "main").state, f"runs/{1:012}/log"), 15)
    flood = 'test ! -e loud || { dd if=/dev/null of="${KUBEWRIGHT_JUNIT%/*}/log" bs=1024 seek=1100000; sleep 600; }'
    result = repo.run("queue", "run", "--base", "main", "--test", flood, "loud")
    assert "rejected loud: the test run failed (it printed more than 1 GiB)" in result.stdout
    assert not old.exists()


def test_a_queue_that_is_never_restarted_drops_old_history(repo):
    queue = ToyQueue(repo)
    for name, days in (("old", 0), ("recent", 60), ("new", 60)):
        queue.now += days * DAY
        queue.offer({name: [f"api/{name}"]})
        queue.settle()
    snapshot = queue.snapshot()
    assert (names(snapshot.history), len(snapshot.runs), snapshot.total_merged) == (["new", "recent"], 2, 3)
    with contextlib.closing(sqlite3.connect(f"{queue.directory}/journal.db")) as database, database:
        rows = database.execute("SELECT at, commit_id, value FROM runs").fetchall()
        database.executemany("INSERT INTO runs (at, commit_id, value) VALUES (?, ?, ?)", rows * 5100)
        database.commit()
        queue.now += DAY
        queue.step()
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (10_000,)
