load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "audit_test",
    srcs = glob(["*.cc"]),
    data = [
        "//cli:bailiff",
        "//testdata/audit:v1_log",
    ],
    deps = [
        "//authoring/replay",
        "//runner/audit",
        "//tests/harness",
    ],
)
