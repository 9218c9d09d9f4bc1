load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "judge_bench",
    srcs = ["judge_bench.cc"],
    deps = [
        "//policy/guard",
        "//policy/planner",
    ],
)
