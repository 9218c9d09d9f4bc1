load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "policy",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//policy/load",
        "//policy/profiles:dev",
        "//policy/profiles:read_only",
        "//policy/rules",
        "//proto:policy",
    ],
)
