"""Writes a Go repository shaped roughly like Kubernetes: files for each package, their sizes, their imports."""

import random
from pathlib import Path

PREFIX = "example.com/tree"
STANDARD = ["bytes", "context", "errors", "fmt", "io", "net/http", "os", "sort", "strings", "sync", "time"]
LICENCE = "/*\n" + "The terms under which this file may be used, which every source repeats at length.\n" * 7 + "*/\n\n"
FUNCTION = (
    "// Step{0} does one step.\nfunc Step{0}(value int) int {{\n"
    "\tif value > {0} {{\n\t\treturn 1\n\t}}\n\treturn 0\n}}\n\n"
)


def write_go_tree(root: Path, packages: int, seed: int = 1) -> Path:
    rng = random.Random(seed)
    paths = []
    for number in range(packages):
        parent = f"pkg/area{number % 30}" if number < 60 or rng.random() < 0.15 else rng.choice(paths)
        paths.append(f"{parent if parent.count('/') < 7 else 'pkg/area0'}/part{number}")
    for number, path in enumerate(paths):
        (root / path).mkdir(parents=True)
        name = path.rpartition("/")[2]
        for index in range(1 + min(int(rng.expovariate(1 / 3.5)), 40)):
            suffix = rng.choices(["", "_test", "_linux"], [77, 22, 1])[0] if index else ""
            # Low numbers are the libraries that everything uses.
            local = {
                f"{PREFIX}/{paths[int(number * rng.random() ** 4)]}" for _ in range(rng.randrange(9) if number else 0)
            }
            imports = "".join(f'\t"{text}"\n' for text in [*sorted(rng.sample(STANDARD, 3)), *sorted(local)])
            body = "".join(map(FUNCTION.format, range(int(rng.lognormvariate(3.5, 1.3)))))
            (root / path / f"file{index}{suffix}.go").write_text(
                f"{LICENCE}package {name}\n\nimport (\n{imports})\n\n{body}"
            )
    (root / "go.mod").write_text(f"module {PREFIX}\n\ngo 1.22\n")
    (root / "WORKSPACE").touch()
    return root
