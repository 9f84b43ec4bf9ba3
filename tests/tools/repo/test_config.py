import pytest

from kubewright.repo import config
from kubewright.repo.errors import UserError
from kubewright.repo.settings.build_files import BuildFilesSettings


def test_every_table_has_a_default_for_each_key():
    for table in config.TABLES:
        schema = config.schema_of(table)
        assert config.parse(f"[{table}]").get(schema) == schema()


def test_a_file_saved_on_windows_reads_like_any_other(tmp_path):
    (tmp_path / "kubewright.toml").write_bytes(b'\xef\xbb\xbf[build-files]\r\nflags = ["-r"]\r\n')
    assert config.load(str(tmp_path)).get(BuildFilesSettings).flags == ("-r",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# flag\n[build-files]\nflag = []", ':3: "build-files.flag" is not a setting; did you mean "flags"?'),
        ("\n[build_files]", ':2: "build_files" is not a setting; did you mean "build-files"?'),
        ('[build-files]\nflags = "-r"', ":2: build-files.flags must be a list"),
        ("[build-files]\nenabled = 1", ":2: build-files.enabled must be true or false"),
        ("[queue]\nworkers = -1", ":2: queue.workers must be 0 or more"),
        ("queue = 3", ":1: queue must be a table"),
        ("\n[queue", ":2: this is not valid TOML"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(UserError) as raised:
        config.parse(text)
    assert message in str(raised.value) and str(raised.value).startswith("kubewright.toml")
