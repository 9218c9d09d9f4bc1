load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "redaction_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//runner/redact",
        "//tests/harness",
    ],
)
