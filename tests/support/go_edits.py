"""Random changes to a small Go workspace: sources, directives, and the hand edits that people make to BUILD files."""

import os
import random
import re
import shutil
from pathlib import Path

PREFIX = "example.com/m"
DIRECTORIES = [
    *("", "a", "a/v1", "a/internal/i", "a/testdata", "a/testdata/t", "b", "b/c", "b/c/d.e", "cmd/tool"),
    *("vendor/x.io/lib", "vendor/x.io/lib/v2", "b/vendor/x.io/lib", "staging/api", "staging/api/core"),
]
IMPORTS = [
    *(f"{PREFIX}/{path}" for path in ("a", "a/v1", "a/internal/i", "b", "b/c", "b/c/d.e", "gone")),
    *("fmt", "net/http", "x.io/lib", "x.io/lib/v2", "github.com/o/dep/sub", "x.io/api/core"),
]
FILES = ["one.go", "two.go", "z_linux.go", "z_windows_arm64.go", "z_amd64.go", "one_test.go", "x_test.go", "_off.go"]
CONSTRAINTS = [
    *["", "", "", "", "", "", "//go:build !windows", "//go:build linux && !arm", "//go:build ignore"],
    *["//go:build extra", "//go:build !(unix || extra)", "// +build darwin,cgo amd64", "//go:build go1.20"],
]
DIRECTIVES = [
    *("exclude two.go", "exclude c", "exclude **/*_test.go", "ignore", "build_tags extra", "prefix other.io/p"),
    *("go_naming_convention import", "go_naming_convention go_default_library", "go_naming_convention import_alias"),
    *("go_test file", "go_visibility //x:__pkg__", "importmap_prefix mapped", "go_gc_goopts -N -l", "lang proto"),
    *(
        "proto disable",
        "proto package",
        "proto file",
        "proto legacy",
        "proto_import_prefix p",
        "go_generate_proto false",
    ),
    *("map_kind go_library my_library //:my.bzl", "map_kind go_test go_test //:my.bzl", "default_visibility //v:all"),
    *(
        f"resolve go {PREFIX}/b //elsewhere:b",
        "resolve_regexp go x.io/(.*) @x//$1",
        "build_file_name BUILD,BUILD.bazel",
    ),
]
HAND_EDITS = [
    (r'(?m)^( +"[^"]*",)$', r"\1  # keep"),
    (r'(?m)^( +"[^"]*",)$', r'\1\n"//by:hand",  # keep\n"stale.go",'),
    (r'(?m)^( +"[^"]*",)$', r"# A remark.\n\1"),
    (r"(?m)^(go_\w+\()$", r"# keep\n\1"),
    (r"(?m)^( +(?:deps|srcs) = )", r"# keep\n\1"),
    (r'(?m)^( +name = "\w+)",$', r'\1_renamed",'),
    (r"(?m)^( +name = .*)$", r'\1\ntags = ["manual", "a"], size="small",'),
    (r"(?m)^ +(?:visibility|importpath) = .*,\n", ""),
    (r"(?m)^load\(.*\)\n", ""),
    (r"\Z", '\ngenrule(name = "gen", outs = ["made.go"], cmd = "true")\n'),
    (r"\Z", '\npackage(default_visibility = ["//visibility:public"])\n'),
]


class Editor:
    def __init__(self, root: Path, seed: int) -> None:
        self.root, self.rng = root, random.Random(seed)
        (root / "WORKSPACE").write_text("")
        (root / "BUILD.bazel").write_text("")
        (root / "go.mod").write_text(f"module {PREFIX}\n\nrequire github.com/o/dep v1.0.0\n")

    def change(self) -> None:
        """One change of any kind, with sources the likeliest."""
        kinds = [self.write_source] * 6 + [self.edit_by_hand, self.toggle_directive] * 2
        self.rng.choice([*kinds, self.write_proto, self.write_data, self.delete, self.rename, self.rewrite_in_place])()

    def write_source(self) -> None:
        rng, directory, name = self.rng, self._directory(), self.rng.choice(FILES)
        package = "main" if directory.name == "tool" else re.sub(r"\W", "", directory.name)
        package += "_test" * (name == "x_test.go")
        own = f"{PREFIX}/{directory.relative_to(self.root)}"
        imports = [text for text in rng.sample(IMPORTS, rng.randrange(4)) if text != own or name == "x_test.go"]
        lines = [rng.choice(CONSTRAINTS), "", f"package {package}", *(f'import "{text}"' for text in imports)]
        if rng.random() < 0.1:
            lines += [
                'import _ "embed"',
                f"//go:embed {rng.choice(['*.txt', 'testdata', 'all:c', 'v1'])}",
                "var data []byte",
            ]
        elif rng.random() < 0.1 and "_test" not in name:
            lines += [f"// #cgo {rng.choice(['', 'linux ', '!arm '])}LDFLAGS: -L lib -lm", 'import "C"']
        (directory / name).write_text("\n".join([*lines, rng.choice(["func main() {}", "var x int", ""]), ""]))

    def write_proto(self) -> None:
        rng, directory = self.rng, self._directory()
        imported = rng.choice(["a/p.proto", "b/q.proto", "google/protobuf/any.proto"])
        option = rng.choice(["", f'option go_package = "{PREFIX}/{directory.name}";'])
        text = f'package pb;\nimport "{imported}";\n{option}\n{rng.choice(["", "service S {}"])}\n'
        (directory / rng.choice(["p.proto", "q.proto"])).write_text(text)

    def write_data(self) -> None:
        (self._directory() / self.rng.choice(["notes.txt", ".hidden", "native.c", "asm_amd64.s", "head.h"])).write_text(
            ""
        )

    def toggle_directive(self) -> None:
        directory = self._directory()
        path = next(directory.glob("BUILD*"), directory / "BUILD.bazel")
        text = path.read_text() if path.exists() else ""
        if "# gazelle:" in text and self.rng.random() < 0.6:
            path.write_text(re.sub(r"# gazelle:.*\n", "", text, count=1))
        else:
            path.write_text(f"# gazelle:{self.rng.choice(DIRECTIVES)}\n\n{text}")

    def edit_by_hand(self) -> None:
        if path := self._existing("BUILD*"):
            text, (pattern, replacement) = path.read_text(), self.rng.choice(HAND_EDITS)
            matches = list(re.finditer(pattern, text))
            if matches and not any(mark in text and mark in replacement for mark in ("genrule", "package(", "tags")):
                match = self.rng.choice(matches)
                path.write_text(text[: match.start()] + match.expand(replacement) + text[match.end() :])

    def delete(self) -> None:
        path = self._existing(self.rng.choice(["*.go", "*.go", "*.proto", "BUILD*"]))
        if path and path.parent != self.root:
            shutil.rmtree(path.parent) if self.rng.random() < 0.2 else path.unlink()

    def rename(self) -> None:
        """Swap two directories, or give a source another name."""
        first, second = self.root / "a", self.root / "b"
        if first.exists() and second.exists() and self.rng.random() < 0.3:
            first.rename(self.root / "swap"), second.rename(first), (self.root / "swap").rename(second)
        elif path := self._existing("[ot]*.go"):
            path.rename(path.with_name(self.rng.choice(FILES[:5])))

    def rewrite_in_place(self) -> None:
        """Change an import, and keep the file's size, inode and modification time."""
        if path := self._existing("*.go"):
            status = path.stat()
            path.write_text(re.sub(r'm/([ab])"', lambda match: f'm/{"ab"[match[1] == "a"]}"', path.read_text()))
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def _directory(self) -> Path:
        directory = self.root / self.rng.choice(DIRECTORIES)
        directory.mkdir(parents=True, exist_ok=True)
        return directory

    def _existing(self, pattern: str) -> Path | None:
        found = sorted(path for path in self.root.rglob(pattern) if ".git" not in path.parts)
        return self.rng.choice(found) if found else None
