load("//tools:defs.bzl", "bailiff_test")

exports_files(
    [
        "program.cc",
        "program.h",
    ],
    visibility = ["//tests:__subpackages__"],
)

bailiff_test(
    name = "cli_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = [
        "//cli:bailiff",
        "//examples:run_command",
    ],
    deps = [
        "//base",
        "//base/json",
        "//proto:service",
        "//tests/support/machine",
    ],
)
