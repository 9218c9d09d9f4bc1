load("//tools:defs.bzl", "bailiff_binary", "sources")

bailiff_binary(
    name = "search_bench",
    srcs = sources(),
    deps = [
        "//base",
        "//bench/run:measure",
        "//services/runner",
    ],
)
