load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "windows",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = ["//base"],
)
