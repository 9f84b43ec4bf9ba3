from kubewright.repo.git import Git
from kubewright.submitqueue.ancestry import already_in


def test_a_head_is_found_below_back_dated_commits(repo, monkeypatch):
    head = repo.commit("Landed")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    *_, tip, waiting = (repo.commit(f"Back-dated {number}") for number in range(12))
    assert already_in(Git(str(repo.root)), tip, [head]) == {head: ""}
    assert already_in(Git(str(repo.root)), tip, [waiting]) == {}
