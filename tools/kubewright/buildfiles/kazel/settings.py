"""Reads .kazelcfg.json."""

from typing import NamedTuple

from kubewright.repo import patterns
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.text import decode


class KazelSettings(NamedTuple):
    """The fields have the file's keys. The last three no longer mean anything to kazel either."""

    GoPrefix: str = ""
    SkippedPaths: tuple[str, ...] = ()
    AddSourcesRules: bool = False
    SkippedK8sCodegenPaths: tuple[str, ...] = ()
    K8sCodegenBzlFile: str = ""
    K8sCodegenBoilerplateFile: str = ""
    K8sCodegenTags: tuple[str, ...] = ()
    K8sOpenAPIGen: bool = False
    SkippedOpenAPIGenPaths: tuple[str, ...] = ()
    SrcDirs: tuple[str, ...] = ()
    VendorMultipleBuildFiles: bool = False
    ManageGoRules: bool = False


def parse_settings(content: bytes, path: str) -> KazelSettings:
    import json

    try:
        given = json.loads(decode(content, path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except RecursionError:
        raise UserError(f"{path}: values are nested too deeply") from None
    if not isinstance(given, dict):
        raise UserError(f"{path}: it must hold one JSON object")
    # Go matches JSON keys whatever their case.
    fields = {field.lower(): field for field in KazelSettings._fields}
    values = {}
    for key, value in given.items():
        if key.lower() not in fields:
            raise UserError(f'{path}: "{key}" is not a supported key{did_you_mean(key, fields.values())}')
        if value is not None:
            values[fields[key.lower()]] = _checked(fields[key.lower()], value, path)
    return KazelSettings(**values)  # type: ignore[arg-type]


def _checked(field: str, value: object, path: str) -> object:
    kind = type(KazelSettings._field_defaults[field])
    if kind is not tuple:
        if type(value) is not kind:
            raise UserError(f"{path}: {field} must be {'true or false' if kind is bool else 'a string'}")
        return value
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UserError(f"{path}: {field} must be a list of strings")
    for pattern in value if field.startswith("Skipped") else ():
        try:
            patterns.compiled(pattern)
        except patterns.PatternError as error:
            raise UserError(f'{path}: "{pattern}" in {field} is not a valid pattern: {error}') from None
    return tuple(value)
