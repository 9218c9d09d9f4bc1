load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "undo_test",
    size = "medium",
    srcs = glob(["*.cc"]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
        "//tests/home:day.h",
    ],
    data = [
        "//cli:bailiff",
        "//tests/broker/caller",
    ],
    shard_count = 3,
    deps = [
        "//base",
        "//base/fs",
        "//base/json",
        "//tests/harness",
    ],
)
