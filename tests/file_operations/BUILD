load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "file_operations_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["//cli:bailiff"],
    deps = [
        "//services/files",
        "//services/files/search",
        "//services/runner",
        "//tests/harness",
        "//third_party:re2",
    ],
)
