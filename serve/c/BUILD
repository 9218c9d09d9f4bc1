load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

bailiff_proto(name = "open_options")

bailiff_library(
    name = "abi",
    srcs = sources() + glob(["**/*.h"]),
    deps = [
        ":open_options",
        "//base",
        "//base/json",
        "//base/threads",
        "//serve",
        "//serve/stdio",
    ],
)

# Gives "bailiff/bailiff.h", as when it is installed.
cc_library(
    name = "c",
    hdrs = ["bailiff.h"],
    include_prefix = "bailiff",
    strip_include_prefix = ".",
    visibility = ["//visibility:public"],
    deps = [":abi"],
)
