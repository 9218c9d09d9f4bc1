load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "files_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = ["//runner"],
)
