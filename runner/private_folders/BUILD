load("//tools:defs.bzl", "bailiff_library", "sources")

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
