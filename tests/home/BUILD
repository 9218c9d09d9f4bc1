load("//tools:defs.bzl", "bailiff_test")

exports_files(
    ["day.h"],
    visibility = ["//tests:__subpackages__"],
)

bailiff_test(
    name = "home_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
    ],
    data = [
        "//cli:bailiff",
        "//testdata/released",
    ],
    deps = [
        "//base",
        "//base/json",
        "//policy/files",
        "//runner/private_folders",
        "//services/stages",
        "//tests/support/machine",
    ],
)
