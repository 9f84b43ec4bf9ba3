"""The __main__.py of an archive. Compiled libraries cannot be loaded from a zip, so it unpacks itself, once."""

import atexit
import json
import os
import pkgutil
import runpy
import sys

ARCHIVE = os.path.dirname(__file__)


def unpack(destination: str) -> str:
    """Unpack to `destination` or, if that cannot be written, to a directory that lasts as long as this process."""
    import shutil
    import tempfile
    import zipfile

    try:
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        scratch = tempfile.mkdtemp(dir=os.path.dirname(destination))
    except OSError:
        scratch = destination = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(scratch)
    try:
        os.rename(scratch, destination)
    except OSError:
        # Another start got there first.
        return scratch
    return destination


def main() -> None:
    description = json.loads(pkgutil.get_data("__main__", "archive.json") or b"")
    if not sys.version.startswith(description["python"] + "."):
        sys.exit(f"{ARCHIVE}: its libraries are compiled for Python {description['python']}; run it with that version")
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directory = os.path.join(cache, "kubewright-archives", description["directory"])
    if not os.path.isdir(directory):
        directory = unpack(directory)
    # The archive itself is first on the path, and its top directories would hide packages of the same names.
    del sys.path[0]
    runpy.run_path(os.path.join(directory, description["start"]), run_name="__main__")


if __name__ == "__main__":
    main()
