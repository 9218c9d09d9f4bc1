load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

bailiff_library(
    name = "scope",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        ":launch",
        "//base",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/network",
        "//policy/programs",
    ],
)

bailiff_proto(name = "launch")

bailiff_test(
    name = "scope_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":scope"],
)
