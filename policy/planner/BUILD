load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "planner",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//policy/scope",
        "//policy/scripts",
        "//policy/shell",
        "//proto:plan",
        "//proto:request",
    ],
)
