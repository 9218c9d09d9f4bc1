load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "differential_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = ["//policy/planner"],
)
