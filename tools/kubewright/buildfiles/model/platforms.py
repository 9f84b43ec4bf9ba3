"""The platforms for which rules_go has a condition in //go/platform."""

_COMMON = "386 amd64 arm arm64"
_ARCHITECTURES_BY_SYSTEM = {
    **dict.fromkeys(("android", "darwin", "freebsd", "netbsd", "openbsd", "osx", "qnx", "windows"), _COMMON),
    **dict.fromkeys(("dragonfly", "illumos", "solaris"), "amd64"),
    "aix": "ppc64",
    "ios": "amd64 arm64",
    "js": "wasm",
    "linux": f"{_COMMON} mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x",
    "plan9": "386 amd64 arm",
}

PLATFORMS = tuple((system, name) for system, names in _ARCHITECTURES_BY_SYSTEM.items() for name in names.split())
SYSTEMS = frozenset(_ARCHITECTURES_BY_SYSTEM)
ARCHITECTURES = frozenset(architecture for _, architecture in PLATFORMS)
