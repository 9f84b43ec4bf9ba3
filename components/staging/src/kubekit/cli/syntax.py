"""Turns the text of a YAML or JSON stream into plain values, each with the line where it starts."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
import yaml

from kubekit.cli.errors import InputError

DEEPEST = 100
MOST_FROM_ALIASES = 1_000_000
_NOT_BLANK = re.compile(r"\S")
_SLIPS = {
    r"^ *\t": "YAML is indented with spaces, not tabs",
    r"^```": "take out the Markdown fence",
    r"^ *//": "neither YAML nor JSON has // comments",
    "\N{NO-BREAK SPACE}": "replace the non-breaking space with an ordinary one",
}
_STANDARD = "tag:yaml.org,2002:"
_CONVERTED = {_STANDARD + name for name in ("null", "bool", "int", "float")}
_AS_TEXT = {_STANDARD + name for name in ("str", "timestamp", "binary", "value", "merge")}


def parse(text: str, name: str) -> list[tuple[int, Any]]:
    """A field set to null is left out, as the API server treats it as absent."""
    try:
        if text.lstrip().startswith(("{", "[")):
            return _json_or_flow_yaml(text, name)
        return list(_yaml_documents(text, name))
    except RecursionError:
        raise InputError(f"{name}: nested too deeply to be a Kubernetes object") from None


def _json_or_flow_yaml(text: str, name: str) -> list[tuple[int, Any]]:
    try:
        return list(_json_documents(text, name))
    except json.JSONDecodeError as error:
        try:
            return list(_yaml_documents(text, name))
        except InputError:
            if text.lstrip("{[ \t\r\n").startswith('"'):
                raise InputError(f"{name}:{error.lineno}: not valid JSON: {error.msg}") from None
            raise


def _json_documents(text: str, name: str) -> Iterator[tuple[int, Any]]:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f'"{key}" is given twice in one object')
        return {key: value for key, value in pairs if value is not None}

    decoder = json.JSONDecoder(object_pairs_hook=mapping)
    line, start, end = 1, 0, 0
    while found := _NOT_BLANK.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            msgspec.json.encode(value)
        except json.JSONDecodeError:
            raise
        except UnicodeEncodeError:
            raise InputError(f"{name}:{line}: a \\u escape gives half of a surrogate pair") from None
        except ValueError as error:
            raise InputError(f"{name}:{line}: {error}") from None
        if _too_deep(value):
            raise InputError(f"{name}:{line}: nested more than {DEEPEST} deep")
        yield line, value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST + 1):
        branches = (each.values() if type(each) is dict else each for each in level if type(each) in (dict, list))
        if not (level := list(chain.from_iterable(branches))):
            return False
    return True


class _Loader(yaml.CSafeLoader):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._budget = len(text) + MOST_FROM_ALIASES

    def plain(self, node: yaml.Node, depth: int = 0) -> Any:
        """Only what JSON can hold: a date stays text, and so does every key."""
        self._budget -= 1
        if self._budget < 0:
            raise _fault(node, f"aliases expand to more than {MOST_FROM_ALIASES:,} values")
        if depth > DEEPEST:
            raise _fault(node, f"nested more than {DEEPEST} deep")
        if isinstance(node, yaml.MappingNode):
            return {key: value for key, value in self._mapping(node, depth).items() if value is not None}
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(item, depth + 1) for item in node.value]
        # PyYAML reads 12:30 as a number in base 60, and Kubernetes as text.
        if node.tag in _AS_TEXT or (node.tag in _CONVERTED and ":" in node.value):
            return node.value
        if node.tag not in _CONVERTED:
            raise _fault(node, f"the tag {node.tag} has no meaning to Kubernetes")
        try:
            return self.yaml_constructors[node.tag](self, node)
        except (ValueError, LookupError):
            raise _fault(node, f'"{node.value[:40]}" is not a valid {node.tag.removeprefix(_STANDARD)}') from None

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(key, "a key must be text; is this a template that has not been rendered?")
            if key.tag == _STANDARD + "merge":
                for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(source, yaml.MappingNode):
                        raise _fault(key, "<< merges mappings only")
                    merged = self.plain(source, depth + 1) | merged
            elif key.value in own:
                raise _fault(key, f'"{key.value}" is given twice; is a --- missing between two objects?')
            else:
                own[key.value] = self.plain(value, depth + 1)
        return merged | own


def _fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _yaml_documents(text: str, name: str) -> Iterator[tuple[int, Any]]:
    loader = _Loader(text)
    try:
        while loader.check_node():
            node = loader.get_node()
            if node and (value := loader.plain(node)) is not None:
                yield node.start_mark.line + 1, value
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        nearby = "\n".join(text.split("\n")[max(line - 3, 0) : line])
        cause = next((cause for pattern, cause in _SLIPS.items() if re.search(pattern, nearby, re.M)), None)
        raise InputError(f"{name}:{line}: {error.problem}{f'; {cause}' if cause else ''}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{name}:{line}: {error.reason}") from None
