load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "words",
    hdrs = ["words.h"],
    visibility = ["//:__subpackages__"],
    deps = ["//third_party:abseil"],
)
