"""Finds the package's data files and Jinja2 templates, installed or under Bazel."""

import os
from types import SimpleNamespace

import jinja2
import jinja2.sandbox
from runfiles import Runfiles

from kubewright.repo.cache import Cache


def data_path(relative: str) -> str:
    """Where a file below the kubewright package is, such as "notes/templates/notes.md.j2"."""
    runfiles = Runfiles.Create()
    located = runfiles and runfiles.Rlocation(f"kubewright/tools/kubewright/{relative}", source_repo="")
    # An installed kubewright may be running inside another project's Bazel test, whose runfiles lack our files.
    if located and os.path.exists(located):
        return str(located)
    return os.path.join(os.path.dirname(os.path.dirname(__file__)), relative)


def environment(directory: str, cache: Cache | None = None) -> jinja2.Environment:
    """The templates in a directory below the package. Those named *.html.j2 escape every value."""

    def source(name: str) -> str:
        with open(data_path(f"{directory}/{name}"), encoding="utf-8") as file:
            return file.read()

    # Jinja2 takes anything with `get` and `set` for a memcached client, and itself notices a changed source.
    client = cache and SimpleNamespace(get=cache.load, set=cache.store)
    prefix = f"{directory.replace('/', '-')}-{jinja2.__version__}-"
    compiled = jinja2.MemcachedBytecodeCache(client, prefix, ignore_memcache_errors=False) if client else None
    return jinja2.sandbox.SandboxedEnvironment(
        loader=jinja2.FunctionLoader(source),
        autoescape=jinja2.select_autoescape(["html.j2", "svg.j2"], default_for_string=False),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        bytecode_cache=compiled,
    )
