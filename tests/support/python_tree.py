"""A workspace with Python generation turned on, and its BUILD files read back as plain values."""

import ast

MAIN_BLOCK = 'if __name__ == "__main__":\n    pass\n'


def manifest(repository="pip", **modules):
    entries = "".join(f"    {module}: {name}\n" for module, name in modules.items())
    return f"manifest:\n  modules_mapping:\n{entries}  pip_repository:\n    name: {repository}\n"


def directives(*lines):
    return "".join(f"# gazelle:{line}\n" for line in lines)


def run(repo, files, *arguments):
    """Write the files and run build-files."""
    if not (repo.root / "WORKSPACE").exists():
        repo.write({"WORKSPACE": "", "kubewright.toml": "[python]\n"})
    repo.write(files)
    return repo.run("build-files", *arguments)


def generate(repo, files, *arguments):
    """The same, for a run that has nothing to say and leaves nothing for a second one to do."""
    result = run(repo, files, *arguments)
    assert (result.status, result.stderr) == (0, "")
    assert repo.run("build-files", "-mode=diff", *arguments).stdout == ""


def rules(repo, package=""):
    """Each rule's attributes and kind, by its name."""
    text = repo.read(f"{package or '.'}/BUILD.bazel")
    calls = [statement.value for statement in ast.parse(text).body if statement.value.func.id != "load"]
    found = [
        {"kind": call.func.id} | {each.arg: ast.literal_eval(each.value) for each in call.keywords} for call in calls
    ]
    return {attributes.pop("name"): attributes for attributes in found}


def outline(repo, package=""):
    return {name: (rule["kind"], *rule.get("srcs", ())) for name, rule in rules(repo, package).items()}


def deps(repo, label, attribute="deps"):
    package, _, name = label.partition(":")
    return rules(repo, package)[name or package.rpartition("/")[2]].get(attribute, [])
