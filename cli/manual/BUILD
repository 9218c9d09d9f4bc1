load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "manual",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//cli:__subpackages__"],
    deps = ["//cli"],
)
