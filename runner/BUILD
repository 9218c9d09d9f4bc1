load("//tools:defs.bzl", "bailiff_library")

# The whole library, under the name that hosts know it by.
bailiff_library(
    name = "runner",
    hdrs = ["runner.h"],
    visibility = ["//visibility:public"],
    deps = ["//services/runner"],
)

bailiff_library(
    name = "staging",
    hdrs = ["staging.h"],
    visibility = ["//:runner_and_above"],
    deps = [
        "//policy/files",
        "//proto:stage",
    ],
)
