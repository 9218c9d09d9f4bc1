load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "machine",
    testonly = True,
    srcs = ["machine.cc"],
    hdrs = ["machine.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//proto:policy",
        "//tests/support",
    ],
)
