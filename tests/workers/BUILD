load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "workers_test",
    srcs = glob(["*.cc"]),
    data = ["//examples/worker:drive_worker"],
    deps = [
        "//runner/contract",
        "//tests/harness",
    ],
)
