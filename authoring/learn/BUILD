load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "learn",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:authoring_and_above"],
    deps = [
        "//authoring",
        "//base",
        "//policy/environment",
        "//policy/files",
        "//policy/load",
        "//policy/network",
        "//policy/rules",
        "//runner/engine",
        "//runner/redact",
        "//runner/workspace",
    ],
)
