load("//tools:defs.bzl", "bailiff_library", "bailiff_test")

bailiff_library(
    name = "fragments",
    srcs = ["fragments.cc"],
    hdrs = ["fragments.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party:abseil"],
)

bailiff_test(
    name = "fragments_test",
    size = "small",
    srcs = ["fragments_test.cc"],
    deps = [":fragments"],
)
