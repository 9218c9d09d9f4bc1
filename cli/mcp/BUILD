load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "mcp",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//cli",
        "//serve/mcp",
    ],
)
