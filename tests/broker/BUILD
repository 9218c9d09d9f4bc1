load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "broker_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["//tests/broker/caller"],
    deps = ["//tests/harness"],
)
