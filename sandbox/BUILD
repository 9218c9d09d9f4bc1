load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "inside_network",
    hdrs = ["inside_network.h"],
    visibility = [
        "//:above_sandbox",
        "//sandbox:__subpackages__",
    ],
    deps = ["//base"],
)
