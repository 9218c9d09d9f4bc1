load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "shell_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = ["//planner"],
)
