load("//tools:defs.bzl", "bailiff_test")

# What becomes of a run's writes and output: stages, contracts and redaction.
bailiff_test(
    name = "results_test",
    srcs = glob(["*.cc"]),
    data = ["//examples/worker:drive_worker"],
    deps = [
        "//runner/contract",
        "//runner/redact",
        "//runner/stage",
        "//tests/harness",
    ],
)
