load("//tools:defs.bzl", "bailiff_binary")

# //tests/cli runs it.
bailiff_binary(
    name = "run_command",
    srcs = ["run_command.cc"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//packaging:cpp",
    ],
)
