# What the packages link so that they run on glibc 2.28.

load("//tools:defs.bzl", "bailiff_library")

[bailiff_library(
    name = name,
    srcs = [name + ".cc"],
    tags = ["manual"],
    deps = ["//third_party:abseil"],
) for name in [
    "local_stderr",
    "missing_symbols",
]]

bailiff_library(
    name = "missing_symbols_test",
    testonly = True,
    srcs = ["missing_symbols_test.cc"],
    tags = ["manual"],
    deps = ["//third_party:googletest"],
)
