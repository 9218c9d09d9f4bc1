load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "files",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//proto:files",
        "//proto:search",
        "//runner:call_registry",
        "//runner:callbacks",
        "//runner/audit",
        "//runner/engine",
        "//runner/files/disk",
        "//runner/files/search",
        "//runner/files/tree",
        "//runner/state",
        "//runner/workspace",
    ],
)
