load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "spawn",
    # With the header, since Bazel takes no empty list, and Windows has no source.
    srcs = sources() + ["spawn.h"],
    hdrs = ["spawn.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//base"],
)

bailiff_test(
    name = "spawn_test",
    size = "small",
    srcs = ["spawn_test.cc"],
    deps = [":spawn"],
)
