"""Every development task. Run them with `python3 hack/dev.py`, and list them with `--list`."""

import os
import shutil
import sys
from pathlib import Path

import nox
from nox.command import CommandFailed

sys.path.insert(0, os.path.dirname(__file__))

from hack import launcher, libraries, programs, references
from hack.store import ROOT

# Environments come from hack/, which shares them between sessions and notices when the pins change.
nox.options.default_venv_backend = "none"
nox.options.sessions = ["pipeline"]
nox.options.stop_on_first_error = True

DIST = ROOT / "dist"


@nox.session
def pipeline(session: nox.Session) -> None:
    """Verify, build and test with Bazel, then put the components' artifacts and the release notes in dist/."""
    _use(session, libraries.environment(), launcher.bazel())
    session.run("kubewright", "verify")
    session.run("bazel", "test", "//...")
    made = _build_artifacts(session)
    if session.run("git", "rev-parse", "--is-shallow-repository", external=True, silent=True, log=False) == "true\n":
        session.warn("A shallow clone lacks the history for release notes; run `git fetch --unshallow` to get them.")
    else:
        made.append(DIST / "release-notes.md")
        with open(made[-1], "w") as notes:
            session.run("kubewright", "notes", "draft", "--offline", stdout=notes, stderr=None)
    print("\nVerified the repository, built and tested //... with Bazel, and made:")
    for file in made:
        print(f"  {file.relative_to(ROOT)!s:28}{file.stat().st_size / 1000:10,.0f} kB", flush=True)


@nox.session
def tests(session: nox.Session) -> None:
    """Run the unit and end-to-end tests. Arguments go to pytest."""
    needed = (programs.BUILDIFIER, programs.GO, programs.ACTIONLINT)
    _use(session, libraries.environment(), launcher.bazel(), *map(programs.commands, needed))
    # The tests of a file share a Bazel server, so they stay in one process.
    session.run("pytest", "--numprocesses=auto", "--dist=loadfile", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check all code with ruff, and the source with strict mypy."""
    _use(session, libraries.environment("lint", ["lint", "tasks"]))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")


@nox.session
def docs(session: nox.Session) -> None:
    """Rewrite the command and settings references."""
    _use(session, libraries.environment())
    session.run("python", "-m", "hack.manual")


@nox.session
def bazel(session: nox.Session) -> None:
    """Run the pinned Bazel with the arguments."""
    _use(session, launcher.bazel())
    _hand_over(session, "bazel")


@nox.session
def kubewright(session: nox.Session) -> None:
    """Run this checkout's kubewright with the arguments."""
    _use(session, libraries.environment())
    # These are the commands that start Bazel. The others need not wait for it to be installed.
    if {"test", "queue", "release", "bot"} & set(session.posargs[:1]):
        _use(session, launcher.bazel())
    _hand_over(session, "kubewright")


@nox.session
def lock(session: nox.Session) -> None:
    """Rewrite the pins of libraries, with arguments for `uv pip compile`; or, given `programs [NAME...]`, of those."""
    if session.posargs[:1] != ["programs"]:
        libraries.lock(session.posargs)
        _use(session, libraries.environment())
        session.run("kubewright", "build-files", "update-manifest")
        return
    known = {program.name: program for program in programs.PROGRAMS}
    for name in session.posargs[1:] or known:
        programs.lock(known.get(name) or session.error(f"{name} is not a program; they are {', '.join(known)}"))


@nox.session
def artifacts(session: nox.Session) -> None:
    """Start the components from their archives and inside their images, and check that both are reproducible."""
    _use(session, libraries.environment(), launcher.bazel())
    _build_artifacts(session)
    _pytest(session, "tests/artifacts")


@nox.session
def installs(session: nox.Session) -> None:
    """Install kubewright with pip, pipx and uv, from its wheel and from git, and run every command."""
    _use(session, libraries.environment("installs", ["installs"]), launcher.bazel())
    _pytest(session, "tests/installs")


@nox.session
def cluster(session: nox.Session) -> None:
    """Test the Bazel-built components against a real etcd and kube-apiserver."""
    _use(session, libraries.environment(), launcher.bazel(), programs.commands(programs.CLUSTER))
    _build_artifacts(session)
    _pytest(session, "tests/cluster")


@nox.session
def browser(session: nox.Session) -> None:
    """Test the dashboard in the Chromium that is on PATH."""
    if not shutil.which("chromium"):
        session.error("there is no chromium on PATH; install your system's package of that name")
    _use(session, libraries.environment("browser", ["browser"]))
    _pytest(session, "tests/browser")


@nox.session
def schemas(session: nox.Session) -> None:
    """Hold the GitHub client and its stand-in against GitHub's published schemas."""
    _use(session, libraries.environment("schemas", ["schemas"]))
    session.env.update({name: str(references.npm_file(file)) for name, file in references.SCHEMAS.items()})
    _pytest(session, "tests/schemas")


@nox.session(name="remote-cache")
def remote_cache(session: nox.Session) -> None:
    """Test the submit queue with Bazel and a real HTTP cache server."""
    _use(session, libraries.environment(), launcher.bazel(), programs.commands(programs.RCLONE))
    _pytest(session, "tests/remote_cache")


@nox.session
def demo(session: nox.Session) -> None:
    """Take changes from a contributor's branch to a release, in a scratch repository."""
    _use(session, libraries.environment(), launcher.bazel())
    session.run("python", "-m", "tests.e2e.demo", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Time kubewright beside its peers: every benchmark, or the one named, with its arguments."""
    files = sorted((ROOT / "tests/benchmarks").glob("*.py"))
    known = [file.stem for file in files if '__name__ == "__main__"' in file.read_text()]
    chosen = [name.replace("-", "_") for name in session.posargs[:1]] or known
    if not set(chosen) <= set(known):
        session.error(f"{chosen[0]} is not a benchmark; they are {', '.join(known)}")
    _use(session, libraries.environment("bench", ["bench"], editable=False))
    for name in chosen:
        if name in ("build_files", "verify"):
            _use(session, references.gazelle())
        if name in ("affected", "commands", "verify"):
            _use(session, launcher.bazel())
        if name in ("build_files", "imports"):
            _use(session, programs.commands(programs.GO))
        if name == "components":
            _use(session, launcher.bazel(), programs.commands(programs.CLUSTER))
            _build_artifacts(session)
        session.run("python", "-m", f"tests.benchmarks.{name}", *session.posargs[1:])


def _use(session: nox.Session, *directories: Path) -> None:
    """Put directories first on PATH, and hide the settings that belong to the machine's own Python and Go."""
    os.environ["PATH"] = os.pathsep.join([*map(str, directories), os.environ["PATH"]])
    session.env["PATH"] = os.environ["PATH"]
    session.env.update(dict.fromkeys(("CONDA_PREFIX", "GOROOT", "PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV")))


def _pytest(session: nox.Session, folder: str) -> None:
    narrowed = any(argument.startswith(folder) for argument in session.posargs)
    session.run("pytest", *([] if narrowed else [folder]), *session.posargs)


def _build_artifacts(session: nox.Session) -> list[Path]:
    session.run("bazel", "build", "//:ci-artifacts")
    query = ["bazel", "cquery", "--output=files", "--ui_event_filters=-info", "--noshow_progress", "//:ci-artifacts"]
    built = str(session.run(*query, silent=True, stderr=None, log=False)).splitlines()
    copies = [DIST / Path(file).name for file in built]
    DIST.mkdir(exist_ok=True)
    for file, copy in zip(built, copies, strict=True):
        copy.unlink(missing_ok=True)  # Bazel's outputs are read-only.
        shutil.copy(file, copy)
    session.env["ARTIFACTS_DIR"] = str(DIST)
    return copies


def _hand_over(session: nox.Session, program: str) -> None:
    """Run a program where the user is, with its own two streams, and end with its exit status if it fails."""
    os.chdir(session.invoked_from)
    try:
        session.run(program, *session.posargs, stderr=None, log=False)
    except CommandFailed as failure:
        sys.exit(failure.return_code or 1)
