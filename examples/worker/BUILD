load("//tools:defs.bzl", "bailiff_binary")

# //tests/workers runs it.
bailiff_binary(
    name = "drive_worker",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//runner",
    ],
)
