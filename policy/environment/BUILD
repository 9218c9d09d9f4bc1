load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "environment",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/words",
        "//policy",
        "//policy/files",
        "//policy/glob",
        "//policy/network",
        "//policy/windows",
        "//proto:plan",
        "//proto:request",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "environment_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":environment"],
)
