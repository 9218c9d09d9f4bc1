load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "disk",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//policy/windows",
    ],
)
