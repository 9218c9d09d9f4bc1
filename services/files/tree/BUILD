load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "tree",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//policy/files",
        "//policy/windows",
        "//proto:files",
    ],
)
