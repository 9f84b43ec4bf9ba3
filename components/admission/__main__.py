"""The admission webhook's command line."""

import argparse

from admission.core.chain import PLUGINS
from kubekit.cli.flags import add_service_flags, port, some_of
from kubekit.cli.program import add_files, console, print_json


def _review(arguments: argparse.Namespace) -> int:
    from admission.review import review_files

    print_json(review_files(arguments.files))
    return 0


def _run(arguments: argparse.Namespace) -> int:
    from admission.live.webhook import serve_webhook
    from kubekit.live.service import serve

    enabled = PLUGINS.keys() - arguments.disable_admission_plugins
    return serve("kubewright-admission", arguments, lambda runtime: serve_webhook(runtime, arguments, enabled))


def build_parser() -> argparse.ArgumentParser:
    """The commands. Each imports what it needs when it runs."""
    parser = argparse.ArgumentParser(prog="admission", description="Admit pods and priority classes.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    review = commands.add_parser("review", help="answer an AdmissionReview, given the objects that it depends on")
    add_files(review)
    review.set_defaults(run=_review)
    run = commands.add_parser("run", help="serve /mutate and /validate over HTTPS")
    add = run.add_argument
    add("--tls-cert-file", required=True, metavar="FILE", help="the serving certificate, in PEM")
    add("--tls-private-key-file", required=True, metavar="FILE", help="its key")
    # An answer shows what any namespace's presets and accounts hold, so who may ask is never left unsaid.
    callers = run.add_mutually_exclusive_group(required=True).add_argument
    callers("--client-ca-file", metavar="FILE", help="answer only callers with a certificate from this authority")
    callers("--allow-any-caller", action="store_true", help="where the network lets only the API server reach the port")
    add("--secure-port", type=port, default=8443, metavar="N", help="default: %(default)s")
    add("--admission-control-config-file", metavar="FILE", help="names the image policy backend")
    add("--disable-admission-plugins", type=some_of(PLUGINS), default=[], metavar="NAME,...", help=", ".join(PLUGINS))
    add_service_flags(run, health_port=8083)
    run.set_defaults(run=_run)
    return parser


if __name__ == "__main__":
    console(build_parser())
