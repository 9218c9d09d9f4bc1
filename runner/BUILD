load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "callbacks",
    hdrs = ["callbacks.h"],
    visibility = ["//:above_sandbox"],
    deps = [
        "//base",
        "//proto:result",
    ],
)

bailiff_library(
    name = "runner",
    srcs = sources(),
    hdrs = [
        "call_registry.h",
        "runner.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":callbacks",
        "//base",
        "//policy",
        "//runner/engine",
        "//runner/jobs",
        "//runner/workspace",
    ],
)
