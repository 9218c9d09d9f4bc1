load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "disk",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/windows",
    ],
)
