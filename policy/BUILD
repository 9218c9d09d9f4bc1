load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "policy",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//policy/rules",
        "//proto:policy",
    ],
)
