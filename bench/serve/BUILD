load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "serve_bench",
    srcs = ["serve_bench.cc"],
    deps = [
        "//base",
        "//runner",
        "//serve/json",
        "//serve/stdio",
    ],
)
