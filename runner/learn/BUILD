load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "learn",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/authoring",
        "//policy/environment",
        "//policy/load",
        "//runner/engine",
        "//runner/workspace",
    ],
)
