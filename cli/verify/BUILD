load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "verify",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//authoring:junit",
        "//authoring/replay",
        "//authoring/verify",
        "//cli",
        "//cli/authoring",
    ],
)
