load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "glob",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:policy_and_above"],
    deps = ["//third_party:abseil"],
)

bailiff_test(
    name = "glob_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":glob"],
)
