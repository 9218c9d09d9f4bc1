load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "workspace_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    shard_count = 2,
    deps = [
        "//services/runner",
        "//tests/support/machine",
    ],
)
