"""What is known of the rule sets that a repository downloads, whose code is not in its work tree."""

from kubewright.index.loading.values import Foreign, Trust
from kubewright.starlark.labels import Label

# Rule sets for any repository's use, which therefore know none of its labels.
_PACKAGING = """
    bazeldnf buildifier_prebuilt com_github_ash2k_bazel_tools com_github_bazelbuild_buildtools io_bazel
    io_bazel_rules_docker rules_img rules_oci rules_pkg
"""
_LANGUAGES = """
    bazel_gazelle bazel_skylib bazel_tools com_google_protobuf gazelle io_bazel_rules_go io_k8s_repo_infra
    io_kubernetes_build platforms protobuf rules_cc rules_go rules_java rules_license rules_proto rules_python
    rules_python_gazelle_plugin rules_shell
"""
_RULES = """
    bool_flag bzl_library cc_binary cc_import cc_library cc_test gazelle go_binary go_cross_binary go_grpc_library
    go_library go_path go_prefix go_proto_compiler go_proto_library go_source go_test go_tool_library java_binary
    java_library java_test nogo proto_library py_binary py_library py_proto_library py_runtime py_runtime_pair py_test
    sh_binary sh_library sh_test string_flag
"""
_NEVER_LABELS = """
    args build_tags clinkopts cmd cmd_bash cmd_bat cmd_ps command copts cppopts cxxopts define_values defines
    deprecation env env_inherit exec_properties expression extra_args features gc_goopts gc_linkopts goarch goos gotags
    importmap import_prefix importpath importpath_aliases imports include_prefix includes licenses linkmode linkopts
    local_defines message msan name packages prefix pure python_version race rundir size srcs_version static
    strip_import_prefix strip_include_prefix tags timeout values x_defs
"""

PACKAGING = frozenset(_PACKAGING.split())
"""Their macros name what they declare after their `name`, and declare tests only where they are called so."""

NEVER_LABELS = frozenset(_NEVER_LABELS.split())
"""The attributes that hold no label in any native rule, nor in any rule that is known to declare one target."""

DEFAULT_FILES = {("rules_license", "license"): "LICENSE"}
"""The file of the calling package that a macro reads unasked, where it is one that otherwise reaches nothing."""

_PUBLIC = PACKAGING.union(_LANGUAGES.split())
_SINGLE_TARGET = frozenset(_RULES.split())

# What pip's repository offers, under whatever name it was given.
_REQUIREMENTS = (
    *("requirement", "whl_requirement", "data_requirement", "dist_info_requirement", "entry_point"),
    *("all_requirements", "all_whl_requirements", "all_whl_requirements_by_package", "all_data_requirements"),
)
_PASS_THROUGH = frozenset(("dicts.add", "dicts.omit", "dicts.pick", "selects.with_or_dict"))


def symbol(module: Label, name: str, trusted: tuple[str, ...]) -> Foreign:
    """The stand-in for a name loaded from another repository."""
    if module.name == "requirements.bzl" and name in _REQUIREMENTS:
        trust = Trust.INERT
    elif module.repo in _PUBLIC or module.repo in trusted:
        trust = Trust.RULE if name in _SINGLE_TARGET and module.repo in _PUBLIC else Trust.MACRO
    else:
        trust = Trust.BLIND
    return Foreign(name, trust, repo=module.repo)


def passes_through(function: Foreign) -> bool:
    """Whether a function only puts its arguments together, and declares nothing."""
    if function.kind == "json.encode" and not function.repo:
        return True
    return function.trust is Trust.INERT or (function.trust is Trust.MACRO and function.kind in _PASS_THROUGH)
