import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.repo.errors import UserError
from kubewright.submitqueue.runners.junit import failed_tests

REPORT = """<testsuites><testsuite name="all"><error message="outside any case"/>
  <testcase classname="db" name="passes"/>
  <testcase classname="db" name="tést_fails"><failure>1 &lt; 0</failure></testcase>
  <testcase name="two&#10;lines"><error/></testcase>
  <testcase name="skipped"><skipped/></testcase>
  <testcase name="retried"><flakyFailure/></testcase>
</testsuite></testsuites>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_failures_and_errors_are_named(tmp_path, encoding):
    (tmp_path / "report").write_text(REPORT, encoding)
    assert failed_tests(str(tmp_path / "report")) == ["db::tést_fails", "two lines"]


def test_a_report_that_is_cut_short_names_the_place(tmp_path):
    (tmp_path / "report").write_text(REPORT[:100])
    with pytest.raises(UserError, match=r"report: this is not a JUnit XML report: .*line 2"):
        failed_tests(str(tmp_path / "report"))


@given(st.integers(0, len(REPORT)), st.binary(max_size=8))
def test_a_damaged_report_gives_one_line_names_or_an_error(tmp_path, position, noise):
    (tmp_path / "report").write_bytes(REPORT.encode()[:position] + noise + REPORT.encode()[position:])
    with contextlib.suppress(UserError):
        assert all(name and "\n" not in name for name in failed_tests(str(tmp_path / "report")))
