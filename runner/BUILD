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
    name = "call_registry",
    srcs = ["call_registry.cc"],
    hdrs = ["call_registry.h"],
    visibility = ["//:above_sandbox"],
)

bailiff_library(
    name = "runner",
    srcs = sources(exclude = ["call_registry.cc"]) + [
        "guarded_stages.h",
        "probe.h",
    ],
    hdrs = [
        "notes.h",
        "runner.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":call_registry",
        ":callbacks",
        "//base",
        "//policy",
        "//policy/planner",
        "//runner/audit",
        "//runner/contract",
        "//runner/engine",
        "//runner/files",
        "//runner/jobs",
        "//runner/stage",
        "//runner/text",
        "//runner/workspace",
    ],
)
