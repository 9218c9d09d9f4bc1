load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "net_bench",
    srcs = ["net_bench_linux.cc"],
    deps = [
        "//base",
        "//policy",
        "//services/jobs",
        "//services/runner",
    ],
)
