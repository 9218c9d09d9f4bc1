load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "jobs",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//proto:job",
        "//runner:callbacks",
    ],
)
