load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "held",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//policy/files",
        "//proto:held",
        "//runner/redact",
        "//runner/workspace",
        "//services/diff",
    ],
)
