import pytest

from admission.__main__ import build_parser
from admission.core.callers import is_known, read_path_secrets
from kubekit.cli.errors import InputError
from kubekit.cli.program import run

OLD, NEW = "0a" * 16, "1b" * 32


def test_the_webhook_does_not_start_without_a_secret(capsys):
    assert run(build_parser(), ["run", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"]) == 2
    assert "required: --path-secret-file" in capsys.readouterr().err


@pytest.mark.parametrize("text", [f"{OLD}\n{NEW}", f"\N{BYTE ORDER MARK}{OLD} \r\n\r\n{NEW}\r\n"])
def test_each_line_is_a_secret(tmp_path, text):
    (tmp_path / "secret").write_bytes(text.encode())
    secrets = read_path_secrets(str(tmp_path / "secret"))
    assert [offer for offer in (OLD, NEW, "", OLD[:-1], f"{OLD}0", "é") if is_known(offer, secrets)] == [OLD, NEW]


@pytest.mark.parametrize("text", ["", "\n", "PATH_SECRET", OLD[:-1], f"{NEW}\nshort", NEW.upper(), f"{NEW}é"])
def test_a_weak_or_unusable_secret_is_refused_and_not_quoted(tmp_path, text):
    (tmp_path / "secret").write_bytes(text.encode("latin-1"))
    with pytest.raises(InputError, match="secret: each line must be") as caught:
        read_path_secrets(str(tmp_path / "secret"))
    assert NEW not in str(caught.value)
