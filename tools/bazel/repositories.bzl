"""Offers Bazel the interpreter and libraries that hack/dev.py has installed. .dev/bin/bazel says where they are."""

_ADVICE = "run Bazel as `python3 hack/dev.py -s bazel -- ARGS`"

def _installed(ctx, variable):
    path = ctx.getenv(variable)
    if not path or not ctx.path(path).exists:
        fail("%s names no directory; %s" % (variable, _ADVICE))
    return path

def _run_python(ctx, *arguments):
    done = ctx.execute([_installed(ctx, "PINNED_PYTHON") + "/bin/python3", "-I", "-S", "-B"] + list(arguments))
    if done.return_code:
        fail(done.stderr)
    return done.stdout.strip()

def _pinned_runtime(ctx):
    prefix = _installed(ctx, "PINNED_PYTHON")
    ctx.symlink(prefix + "/bin/python3", "python")
    for directory in ("lib", "ssl"):
        ctx.symlink(prefix + "/" + directory, "usr/local/" + directory)
    if ctx.getenv("PINNED_GLIBC"):
        ctx.symlink(_installed(ctx, "PINNED_GLIBC") + "/x86_64-conda-linux-gnu/sysroot/lib64", "lib64")
    version = _run_python(ctx, "-c", "import sys; print('%d.%d' % sys.version_info[:2])")
    ctx.file("version.bzl", "VERSION = %r\nCACHE_TAG = %r\n" % (version, "cpython-" + version.replace(".", "")))
    ctx.template("BUILD.bazel", Label(":runtime.BUILD"))

pinned_runtime = repository_rule(_pinned_runtime, doc = "The interpreter, and what an image needs to run it.")

def _pinned_libraries(ctx):
    installed = _installed(ctx, "PINNED_LIBRARIES")
    if ctx.read(installed + "/libraries.txt") != ctx.read(ctx.attr.pins):
        fail("the installed libraries are not those in %s; %s" % (ctx.attr.pins, _ADVICE))
    ctx.symlink(installed + "/site", "site")
    ctx.watch(Label(":distributions.py"))
    _run_python(ctx, Label(":distributions.py"))

pinned_libraries = repository_rule(
    _pinned_libraries,
    doc = "A target for each distribution, such as @pip//prometheus_client.",
    attrs = {"pins": attr.label(mandatory = True)},
)
