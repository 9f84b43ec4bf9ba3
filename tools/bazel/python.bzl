"""Libraries, programs and tests. Each can import what it declares and nothing else."""

load("@runtime//:version.bzl", "CACHE_TAG")
load(":actions.bzl", "INTERPRETER", "PYTHON_FLAGS", "run_script", "runfiles_path", "script")

ImportsInfo = provider("What a library adds to sys.path.", fields = {"imports": "A depset of runfiles paths."})

ProgramInfo = provider(
    "What it takes to run a program, besides an interpreter.",
    fields = {"files": "A depset of every runfile.", "start": "The runfile to run."},
)

_ATTRS = INTERPRETER | {
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(providers = [ImportsInfo]),
    "imports": attr.string_list(doc = "Directories to put on sys.path, from this package."),
    "srcs": attr.label_list(allow_files = [".py"]),
}

_PROGRAM_ATTRS = _ATTRS | {
    "env": attr.string_dict(),
    "main": attr.label(allow_single_file = [".py"]),
    "_start": script("//tools/bazel:start.py.tpl"),
}

# A test is started inside its runfiles and told where they are. A program has them beside it.
_LAUNCHER = """\
#!/bin/sh
[ -d "$0.runfiles" ] && RUNFILES_DIR="$0.runfiles"
exec "$RUNFILES_DIR/{python}" {flags} "$RUNFILES_DIR/{start}" "$@"
"""

def _import_path(ctx, relative):
    parts = [ctx.label.workspace_name or ctx.workspace_name]
    for part in (ctx.label.package + "/" + relative).split("/"):
        if part == ".." and len(parts) == 1:
            fail("imports: %r leaves the repository" % relative)
        elif part == "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)

def _imports(ctx, deps):
    own = [_import_path(ctx, relative) for relative in ctx.attr.imports]
    return depset(own, transitive = [dep[ImportsInfo].imports for dep in deps], order = "preorder")

def _runfiles(ctx, files, deps):
    own = ctx.runfiles(files + ctx.files.srcs + ctx.files.data)
    return own.merge_all([target[DefaultInfo].default_runfiles for target in deps + ctx.attr.data])

def _compile(ctx):
    # Runfiles are read-only, so without this every start would compile every module that it imports.
    sources = [file for file in ctx.files.srcs if file.owner.package == ctx.label.package]
    outputs = [
        ctx.actions.declare_file("__pycache__/%s.%s.pyc" % (file.basename.removesuffix(".py"), CACHE_TAG), sibling = file)
        for file in sources
    ]
    if outputs:
        request = [[source.path, output.path] for source, output in zip(sources, outputs)]
        run_script(ctx, ctx.file._bytecode, request, "PyCompile", sources, outputs)
    return outputs

def _py_library(ctx):
    bytecode = _compile(ctx)
    return [
        DefaultInfo(files = depset(ctx.files.srcs + bytecode), runfiles = _runfiles(ctx, bytecode, ctx.attr.deps)),
        ImportsInfo(imports = _imports(ctx, ctx.attr.deps)),
    ]

py_library = rule(_py_library, attrs = _ATTRS | {"_bytecode": script("//tools/bazel:bytecode.py")})

def _program(ctx, main, deps, arguments):
    start = ctx.actions.declare_file(ctx.label.name + ".start")
    imports = _imports(ctx, deps)
    ctx.actions.expand_template(
        template = ctx.file._start,
        output = start,
        substitutions = {
            "%ARGUMENTS%": json.encode(arguments),
            "%IMPORTS%": json.encode([ctx.workspace_name] + imports.to_list()),
            "%MAIN%": json.encode(runfiles_path(ctx, main)),
            "%START%": json.encode(runfiles_path(ctx, start)),
        },
    )
    launcher = ctx.actions.declare_file(ctx.label.name)
    text = _LAUNCHER.format(
        flags = " ".join(PYTHON_FLAGS),
        python = runfiles_path(ctx, ctx.file._python),
        start = runfiles_path(ctx, start),
    )
    ctx.actions.write(launcher, text, is_executable = True)
    runfiles = _runfiles(ctx, [main, start], deps)
    return [
        DefaultInfo(executable = launcher, runfiles = runfiles.merge(ctx.runfiles([ctx.file._python]))),
        ImportsInfo(imports = imports),
        ProgramInfo(files = runfiles.files, start = start),
        RunEnvironmentInfo(ctx.attr.env),
    ]

def _py_binary(ctx):
    named = [file for file in ctx.files.srcs if file.basename == ctx.label.name + ".py"]
    if not ctx.file.main and not named:
        fail("set `main`, or put %s.py in `srcs`" % ctx.label.name)
    return _program(ctx, ctx.file.main or named[0], ctx.attr.deps, [])

py_binary = rule(_py_binary, executable = True, attrs = _PROGRAM_ATTRS)

def _py_test(ctx):
    tests = [file.short_path for file in ctx.files.srcs]
    if not tests:
        fail("`srcs` names no test files")
    return _program(ctx, ctx.file.main or ctx.file._pytest_main, ctx.attr.deps + [ctx.attr._pytest], tests)

py_test = rule(
    _py_test,
    doc = "Runs pytest on `srcs`, and fails if it finds no test.",
    test = True,
    attrs = _PROGRAM_ATTRS | {
        "_pytest": attr.label(default = "//tools/bazel:pytest", providers = [ImportsInfo]),
        "_pytest_main": script("//tools/bazel:pytest_main.py"),
    },
)
