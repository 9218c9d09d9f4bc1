load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "private_folders",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//policy/files",
        "//proto:result",
        "//proto:system",
        "//runner/workspace",
    ],
)

bailiff_test(
    name = "private_folders_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":private_folders"],
)
