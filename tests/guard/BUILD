load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "guard_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = ["//runner"],
)
