load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "authoring",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//authoring",
        "//authoring/learn",
        "//base/fs",
        "//cli",
        "//policy/load",
    ],
)
