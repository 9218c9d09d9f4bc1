load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "tree",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//policy/files",
        "//policy/windows",
        "//proto:files",
        "//runner/files/disk",
        "//runner/workspace",
    ],
)
