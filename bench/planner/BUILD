load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "planner_bench",
    testonly = True,
    srcs = ["planner_bench.cc"],
    deps = [
        "//policy/planner",
        "//tests/support",
    ],
)
