load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "diff",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//runner/redact",
    ],
)

bailiff_test(
    name = "diff_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":diff"],
)
