"""Small Go repositories in the layouts that Kubernetes has had."""

MAIN = "example.com/mono"
API = "staging/src/example.io/api"
KIT = "staging/src/example.io/kit"


def go(package, *imports, body=""):
    """A file as gofmt leaves it. Without a body the imports are blank, so that it compiles."""
    specs = [each if '"' in each else f'{"" if body else "_ "}"{each}"' for each in imports]
    block = "".join(f"\t{spec}\n" for spec in sorted(specs, key=lambda spec: spec.split('"')[1]))
    return "\n".join(filter(None, (f"package {package}\n", block and f"import (\n{block})\n", body and f"{body}\n")))


def module(name, *requires):
    """A go.mod. Each requirement is a module's name and its directory."""
    lines = [f"require {other} v0.0.0\n\nreplace {other} => {place}\n" for other, place in requires]
    return "\n".join([f"module {name}\n", "go 1.22\n", *lines])


def staged_modules():
    """A main module that uses two staged ones, of which kit uses api."""
    return {
        "go.mod": module(MAIN, ("example.io/api", f"./{API}"), ("example.io/kit", f"./{KIT}")),
        f"{API}/go.mod": module("example.io/api"),
        f"{API}/core/v1/types.go": go("v1", body="type Pod struct{}"),
        f"{KIT}/go.mod": module("example.io/kit", ("example.io/api", "../api")),
        f"{KIT}/cache/cache.go": go("cache", "example.io/api/core/v1", body="var Last v1.Pod"),
    }


def link_into_vendor(root, *libraries):
    for library in libraries:
        link = root / "vendor" / library.removeprefix("staging/src/")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(f"../../{library}")


def snapshot(root):
    """Every file's mode and content, every link's target, and every directory."""
    paths = [path for path in root.rglob("*") if ".git" not in path.parts and "__pycache__" not in path.parts]
    return {
        str(path.relative_to(root)): (
            path.readlink() if path.is_symlink() else path.is_file() and (path.stat().st_mode, path.read_bytes())
        )
        for path in paths
    }
