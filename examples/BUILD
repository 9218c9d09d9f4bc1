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

filegroup(
    name = "ci_worker",
    srcs = glob(["ci_worker/*"]),
    visibility = ["//tests/containers:__pkg__"],
)
