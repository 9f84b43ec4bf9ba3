"""Packs a py_binary for release. The bytes depend on the sources and the pins alone."""

load("@runtime//:version.bzl", "VERSION")
load(":actions.bzl", "INTERPRETER", "PYTHON_FLAGS", "run_script", "runfiles_path", "script")
load(":python.bzl", "ProgramInfo")

_BINARY = INTERPRETER | {"binary": attr.label(mandatory = True, providers = [ProgramInfo])}
_IMAGE_PYTHON = "usr/local/bin/python" + VERSION

def _py_archive(ctx):
    program = ctx.attr.binary[ProgramInfo]
    files = program.files.to_list()
    archive = ctx.actions.declare_file(ctx.attr.binary.label.name + ".pyz")
    request = {
        "files": {runfiles_path(ctx, file): file.path for file in files} | {"__main__.py": ctx.file._main.path},
        "name": ctx.attr.binary.label.name,
        "output": archive.path,
        "python": VERSION,
        "start": runfiles_path(ctx, program.start),
    }
    run_script(ctx, ctx.file._archive, request, "PyArchive", files + [ctx.file._main], [archive])
    return [DefaultInfo(files = depset([archive]))]

py_archive = rule(
    _py_archive,
    doc = "BINARY.pyz: the program and its libraries in one file, which runs on the pinned minor version of Python.",
    attrs = _BINARY | {"_archive": script("//tools/bazel:archive.py"), "_main": script("//tools/bazel:archive_main.py")},
)

def _layer(ctx, name, files, **request):
    layer = ctx.actions.declare_file(name + ".tar.gz")
    request |= {"files": {path: file.path for path, file in files.items()}, "output": layer.path}
    run_script(ctx, ctx.file._layer, request, "OciLayer", files.values(), [layer])
    return layer

def _base_layer(ctx):
    files = {runfiles_path(ctx, file).removeprefix("runtime/"): file for file in ctx.files._system}
    files |= {"etc/" + file.basename: file for file in ctx.files.etc}
    files[_IMAGE_PYTHON] = ctx.file._python
    executable = [_IMAGE_PYTHON] + [path for path in files if path.startswith("lib64/")]
    return [DefaultInfo(files = depset([_layer(ctx, ctx.label.name, files, executable = executable, shared = ["tmp"])]))]

base_layer = rule(
    _base_layer,
    doc = "The layer that all images share: glibc, the pinned interpreter and its standard library.",
    attrs = INTERPRETER | {
        "etc": attr.label_list(allow_files = True),
        "_layer": script("//tools/bazel:layer.py"),
        "_system": attr.label(default = "@runtime//:system"),
    },
)

def _py_image(ctx):
    program = ctx.attr.binary[ProgramInfo]
    files = {"app/" + runfiles_path(ctx, file): file for file in program.files.to_list()}

    # A change to our code replaces only the last layer, which is small.
    libraries = {path: file for path, file in files.items() if file.owner.workspace_name}
    own = {path: file for path, file in files.items() if path not in libraries}
    layers = [ctx.file._base, _layer(ctx, ctx.label.name + ".libraries", libraries), _layer(ctx, ctx.label.name, own)]
    image = ctx.actions.declare_file(ctx.attr.binary.label.name + ".oci.tar")
    request = {
        "entrypoint": ["/" + _IMAGE_PYTHON] + PYTHON_FLAGS + ["/app/" + runfiles_path(ctx, program.start)],
        "layers": [layer.path for layer in layers],
        "output": image.path,
        "reference": "localhost/%s/%s:latest" % (ctx.workspace_name, ctx.attr.binary.label.name),
    }
    run_script(ctx, ctx.file._image, request, "OciImage", layers, [image])
    return [DefaultInfo(files = depset([image]))]

py_image = rule(
    _py_image,
    doc = "BINARY.oci.tar: an OCI image layout for linux/amd64, which starts the program as a user without rights.",
    attrs = _BINARY | {
        "_base": attr.label(default = "//tools/bazel:base_layer", allow_single_file = True),
        "_image": script("//tools/bazel:image.py"),
        "_layer": script("//tools/bazel:layer.py"),
    },
)
