load("//tools:defs.bzl", "bailiff_binary", "bailiff_library")

bailiff_library(
    name = "measure",
    srcs = ["measure.cc"],
    hdrs = ["measure.h"],
    visibility = ["//bench:__subpackages__"],
    deps = ["//base"],
)

bailiff_binary(
    name = "run_bench",
    srcs = ["run_bench.cc"],
    deps = [
        ":measure",
        "//base",
        "//planner",
        "//services/runner",
    ],
)
