workspace(name = "kubewright")

load("//tools/bazel:repositories.bzl", "pinned_libraries", "pinned_runtime")

pinned_runtime(name = "runtime")

pinned_libraries(
    name = "pip",
    pins = "//hack/pins:libraries.txt",
)
