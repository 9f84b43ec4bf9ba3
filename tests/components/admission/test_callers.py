import pytest

from admission.__main__ import build_parser
from kubekit.cli.program import run


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ((), "one of the arguments --client-ca-file --allow-any-caller is required"),
        (("--client-ca-file=ca.crt", "--allow-any-caller"), "not allowed with"),
    ],
)
def test_the_webhook_does_not_start_unless_it_is_clear_who_may_call(capsys, flags, complaint):
    assert run(build_parser(), ["run", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key", *flags]) == 2
    assert complaint in capsys.readouterr().err
