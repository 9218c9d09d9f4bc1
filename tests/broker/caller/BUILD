load("//tools:defs.bzl", "bailiff_binary")
load("//tools:unsanitized.bzl", "unsanitized")

bailiff_binary(
    name = "program",
    testonly = True,
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    tags = ["manual"],
)

# A sanitizer's own system calls would be in the way.
unsanitized(
    name = "caller",
    testonly = True,
    program = ":program",
    visibility = ["//tests/broker:__pkg__"],
)
