load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "verify_test",
    srcs = glob(["*.cc"]),
    data = ["//cli:bailiff"],
    deps = [
        "//testing",
        "//tests/harness",
    ],
)
