load("//tools:defs.bzl", "bailiff_binary", "sources")

bailiff_binary(
    name = "files_bench",
    srcs = sources(),
    deps = [
        "//base",
        "//bench/run:measure",
        "//services/runner",
    ],
)
