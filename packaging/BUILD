load("@rules_cc//cc:defs.bzl", "cc_library")
load(":archive.bzl", "merged_archive")

# Gives "bailiff/bailiff.hpp", as when it is installed.
cc_library(
    name = "cpp",
    hdrs = ["include/bailiff/bailiff.hpp"],
    strip_include_prefix = "include",
    visibility = ["//visibility:public"],
    deps = [
        "//planner",
        "//policy",
        "//services/runner",
    ],
)

merged_archive(
    name = "bailiff_cpp",
    tags = ["manual"],
    deps = [
        ":cpp",
        "//serve/c",
    ],
)
