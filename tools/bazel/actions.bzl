"""Runs this package's scripts in the pinned interpreter."""

INTERPRETER = {"_python": attr.label(default = "@runtime//:python", allow_single_file = True)}

# No environment, site-packages or script directory on the path, and no bytecode written.
PYTHON_FLAGS = ["-I", "-S", "-B"]

def script(label):
    return attr.label(default = label, allow_single_file = True)

def runfiles_path(ctx, file):
    """Where a file lies below the root of a runfiles tree."""
    if file.short_path.startswith("../"):
        return file.short_path.removeprefix("../")
    return ctx.workspace_name + "/" + file.short_path

def run_script(ctx, file, request, mnemonic, inputs, outputs):
    """Run a script with the name of a file that holds `request` as JSON."""
    arguments = ctx.actions.args().add(json.encode(request))
    arguments.use_param_file("%s", use_always = True).set_param_file_format("multiline")
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = PYTHON_FLAGS + [file.path, arguments],
        inputs = inputs + [file],
        outputs = outputs,
        mnemonic = mnemonic,
        progress_message = mnemonic + " %{label}",
    )
