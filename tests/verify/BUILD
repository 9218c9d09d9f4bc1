load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "verify_test",
    srcs = glob(["*.cc"]),
    data = [
        "//cli:bailiff",
        "//testdata/audit:v1_log",
    ],
    deps = [
        "//runner/audit",
        "//testing",
        "//tests/harness",
    ],
)
