load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "spawn",
    srcs = sources(),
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
