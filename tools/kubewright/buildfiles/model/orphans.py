"""Tells whether a rule has lost all its sources. Such a rule may be deleted, so any doubt counts against that."""

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.rule import Rule
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Comprehension, Conditional, For, If, List, String, walk


def has_no_source(rule: Rule, directory: Directory) -> bool:
    """Whether a rule lists only files, and none of them exists or could be another rule's output."""
    sources, listed = rule.strings("srcs"), rule.attrs.get("srcs")
    if not sources or (isinstance(listed, List) and len(listed.items) != len(sources)):
        return False
    if any(":" in name or name.startswith(("@", "//")) for name in sources):
        return False
    if "possible outputs" not in directory.shared:
        directory.shared["possible outputs"] = _possible_outputs(directory)
    if (outputs := directory.shared["possible outputs"]) is None:
        return False
    texts, makers = outputs
    # Many rules name their output after themselves.
    stems = {name.partition(".")[0] for name in sources} - {rule.name}
    if not texts.isdisjoint(sources) or not makers.isdisjoint(stems):
        return False
    return not any(directory.inputs.stamp(directory.join(name)) for name in sources)


def _possible_outputs(directory: Directory) -> tuple[set[str], set[str]] | None:
    """What other rules mention, and the names of the unknown ones. None if the file computes its rules."""
    statements = directory.build.statements if directory.build else []
    if any(isinstance(statement, Comprehension | Conditional | For | If) for statement in statements):
        return None
    foreign = [rule for rule in directory.rules if rule.kind not in directory.scope.owners]
    values = [lift(value) for rule in foreign for key, value in rule.attrs.items() if key != "srcs"]
    values += [argument for rule in foreign for argument in rule.args]
    values += [statement for statement in statements if not isinstance(statement, Rule)]
    texts = {node.value.removeprefix(":") for value in values for node in walk(value) if type(node) is String}
    texts.update(directory.generated_files(), (rule.name for rule in directory.rules))
    return texts, {rule.name for rule in foreign}
