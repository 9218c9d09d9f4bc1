load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "rules_bench",
    srcs = ["rules_bench.cc"],
    deps = ["//policy"],
)
