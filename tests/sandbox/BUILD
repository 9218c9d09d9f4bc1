load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "sandbox_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = [
        "//cli:bailiff",
        "//tests/sandbox/probe",
    ],
    deps = ["//tests/harness"],
)
