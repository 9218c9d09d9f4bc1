load("//tools:defs.bzl", "bailiff_library")

# `bailiff::Verify`, under the name that hosts know it by.
bailiff_library(
    name = "verify",
    hdrs = ["verify.h"],
    visibility = ["//visibility:public"],
    deps = ["//authoring/verify"],
)
