"""The names of modules and of distributions."""

import re

from kubewright.repo import paths

INIT, MAIN, TEST_MAIN, CONFTEST = "__init__.py", "__main__.py", "__test__.py", "conftest.py"


def module_of(path: str, root: str) -> str:
    """What a file is imported as."""
    return paths.below(path, root)[:-3].removesuffix("/__init__").replace("/", ".")


def stem(path: str) -> str:
    return paths.base(path).removesuffix(".py")


def normalized(distribution: str, style: str = "snake_case") -> str:
    if style == "none":
        return distribution
    separator = "-" if style == "pep503" else "_"
    return re.sub(r"[-_.]+", separator, distribution.lower()).strip(separator)


def stub_names(distribution: str) -> list[str]:
    """What a manifest may call the distributions that hold another's type stubs."""
    name = distribution.lower()
    return [f"{name}_stubs", f"{name}_types", f"types_{name}", f"stubs_{name}"]
