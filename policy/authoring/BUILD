load("//tools:defs.bzl", "bailiff_library")

package(default_visibility = ["//:above_policy"])

bailiff_library(
    name = "junit",
    srcs = ["junit.cc"],
    hdrs = ["junit.h"],
    deps = ["//base"],
)
