load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "jobs_bench",
    srcs = ["jobs_bench_linux.cc"],
    deps = [
        "//base",
        "//runner/engine",
        "//services/jobs",
        "//services/jobs/live",
        "//services/jobs/supervisor",
    ],
)
