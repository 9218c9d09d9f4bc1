load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "guard_test",
    size = "medium",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    shard_count = 3,
    deps = [
        "//services/runner",
        "//tests/support/machine",
    ],
)
