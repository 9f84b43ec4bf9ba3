"""Groups a directory's .proto files into the packages that become rules."""

import re

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.remarks import WARNING
from kubewright.buildfiles.proto.settings import ProtoSettings
from kubewright.repo import paths


class ProtoPackage:
    def __init__(self, name: str, key: str) -> None:
        self.name = name
        self.key = key
        """What its files have in common: the package's name, an option's value, or in file mode the file's name."""
        self.files: list[str] = []
        self.imports: dict[str, tuple[str, int]] = {}
        """The path and line of each."""
        self.options: dict[str, str] = {}
        self.has_service = False

    def go_name(self) -> str:
        option = self.options.get("go_package")
        if option is not None:
            return option.partition(";")[2] if ";" in option else paths.base(option)
        return self.name.replace(".", "_") or (self.files[0].removesuffix(".proto") if len(self.files) == 1 else "")


def read_packages(directory: Directory, names: list[str], settings: ProtoSettings) -> list[ProtoPackage]:
    """In the default mode there is at most one."""
    from kubewright.index.proto import ProtoFile, proto_files

    scanned = {
        folder: proto_files(directory.index, paths.join(directory.path, folder))
        for folder in {*map(paths.parent, names)}
    }
    packages: dict[str, ProtoPackage] = {}
    for name in names:
        file = scanned[paths.parent(name)].get(paths.base(name)) or ProtoFile("", {}, {}, False)
        key = name.removesuffix(".proto") if settings.mode == "file" else file.options.get(settings.group, file.package)
        package = packages.setdefault(key, ProtoPackage(file.package, key))
        package.files.append(name)
        package.imports |= {text: (directory.join(name), line) for text, line in file.imports.items()}
        package.options |= file.options
        package.has_service |= file.has_service
    found = list(packages.values())
    if settings.mode != "default" or len(found) < 2:
        return found
    named = [package for package in found if directory.path and package.go_name() == directory.path.replace("/", "_")]
    if not named:
        message = (
            f'this is proto package "{found[1].name}", but {directory.join(found[0].files[0])} is "{found[0].name}", '
            "so no proto rules are generated; add `# gazelle:proto package`"
        )
        directory.report(directory.join(found[1].files[0]), 0, message, WARNING)
    return named[:1]


def rule_name(*candidates: str) -> str:
    """A proto_library's name, from the last part of the first candidate that has one."""
    for candidate in candidates:
        if stem := re.sub(r"\W", "_", re.split(r"[;/\\.]", candidate)[-1], flags=re.ASCII).strip("_"):
            return f"{stem}_proto"
    return "root_proto"


def import_text(package: str, name: str, strip_import_prefix: str, import_prefix: str) -> str | None:
    """How a file is imported, given its rule's prefixes; None if the prefix to strip does not fit."""
    strip = strip_import_prefix
    strip = strip[1:] if strip.startswith("/") else strip and paths.join(package, strip)
    path = paths.join(package, name)
    return paths.join(import_prefix, paths.below(path, strip)) if paths.within(path, strip) else None
