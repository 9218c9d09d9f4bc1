load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "file_ops_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["//cli:bailiff"],
    deps = [
        "//runner",
        "//runner/files",
        "//runner/files/search",
        "//tests/harness",
    ],
)
