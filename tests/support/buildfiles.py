"""Short ways to write Go workspaces and to read generated rules back."""

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.starlark.literals import lift
from kubewright.starlark.printer import format_statement

MODULE = {"WORKSPACE": "", "go.mod": "module example.com/m\n\nrequire github.com/o/dep v1.0.0\n"}


def go(package, *imports, head="", body=""):
    """A Go source."""
    return "".join(
        [head and f"{head}\n\n", f"package {package}\n\n", *(f'import "{each}"\n' for each in imports), body]
    )


def generate(repo, files, *arguments):
    """Write the files into a Go module, run build-files, and return what it printed on standard error."""
    repo.write({name: text for name, text in MODULE.items() if not (repo.root / name).exists()} | files)
    result = repo.run("build-files", *arguments)
    assert result.status == 0, result.stderr
    return result.stderr


def rules(repo, directory, name="BUILD.bazel"):
    """{name: {"kind": ..., attribute: value}}. A value that is more than strings comes as its text on one line."""
    path = repo.root / directory / name
    if not path.exists():
        return {}
    return {
        rule.name: {"kind": rule.kind, **{key: _value(rule, key) for key in rule.attrs if key != "name"}}
        for rule in BuildFile(name, path.read_bytes()).rules
    }


def _value(rule, key):
    text = " ".join(format_statement(lift(rule.attrs[key])).split())
    return rule.string(key) or rule.strings(key) or text
