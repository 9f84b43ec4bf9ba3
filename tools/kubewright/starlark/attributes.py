"""What buildifier assumes from an attribute's name: where it goes, and whether it holds labels or may be sorted."""

from functools import cache
from typing import NamedTuple

_SORTED_LABELS = """
    cc_deps common_deps compile_deps data default_visibility deps deps_java exported_deps exports files
    implementation_deps includes javadeps lib_deps module_deps private_deps proto_deps protos resources runtime_deps
    shared_deps similar_deps srcs swigdeps test_data test_deps test_srcs tests tools visibility
"""
_OTHER_LABELS = """
    app_target appdir base_package build_deps ccdeps compiler dep dont_depend_on env_deps envscripts externs_list
    globals implementation implements interface jar jars library malloc model mods module_target of plugins
    proto_target resource scope source_jar src stripped_targets suites target target_devices target_platforms template
    test tests_deps tool
"""
_OTHER_SORTED = """
    configs constraints filegroups hdrs imports inherits outs packages plugin_modules pubs swig_includes tags test_tags
    to_start_extensions
"""
_FIRST = """
    name gwt_name package_name visible_node_name size timeout testonly src srcdir srcs out outs hdrs has_services
    include of baseline
"""
_LAST = "destdir exports runtime_deps deps implementation implements alwayslink"

LEAVE_ALONE = "buildifier: leave-alone"
"""The comment that turns all of this off."""

MODULE_OVERRIDES = frozenset(
    f"{source}_override" for source in ("archive", "git", "local_path", "multiple_version", "single_version")
)

_LABELS = frozenset((_SORTED_LABELS + _OTHER_LABELS).split())
_SORTED = frozenset((_SORTED_LABELS + _OTHER_SORTED).split())
_RANKS = {name: rank for rank, name in enumerate([*_FIRST.split(), "", *_LAST.split()])}
_RANKED_LIKE = {
    ("bazel_dep", "version"): "gwt_name",
    ("module", "version"): "gwt_name",
    **{(kind, "module_name"): "name" for kind in MODULE_OVERRIDES},
}
_NEVER_SHORTENED = {("package_group", "includes")}
_NEVER_SORTED = {("genrule", "outs"), ("genrule", "srcs"), ("cc_embed_data", "srcs")}


class Policy(NamedTuple):
    """Policies compare in the order that their attributes are printed."""

    rank: int
    name: str
    labels: bool
    sorted: bool


@cache
def policy(kind: str, name: str) -> Policy:
    return Policy(
        _RANKS.get(_RANKED_LIKE.get((kind, name), name), _RANKS[""]),
        name,
        name in _LABELS and (kind, name) not in _NEVER_SHORTENED,
        name in _SORTED and (kind, name) not in _NEVER_SORTED,
    )
