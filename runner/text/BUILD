load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "text",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = ["//base"],
)

bailiff_test(
    name = "text_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":text"],
)
