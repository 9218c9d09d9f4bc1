load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "scripts_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//planner",
        "//planner/scripts",
        "//services/runner",
    ],
)
