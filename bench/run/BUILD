load("//tools:defs.bzl", "bailiff_binary")

bailiff_binary(
    name = "run_bench",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//base",
        "//policy/planner",
        "//runner",
    ],
)
