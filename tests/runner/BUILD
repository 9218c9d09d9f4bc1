load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "runner_test",
    srcs = glob(["*.cc"]),
    deps = ["//tests/harness"],
)
