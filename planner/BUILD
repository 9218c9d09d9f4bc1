load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "planner",
    srcs = sources(),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["**/*_test.h"],
    ),
    visibility = ["//:planner_and_above"],
    deps = [
        "//base",
        "//base/words",
        "//planner/scripts",
        "//planner/shell",
        "//policy/environment",
        "//policy/guard",
        "//policy/programs",
        "//policy/rules",
        "//policy/scope",
        "//policy/windows",
        "//proto:plan",
        "//proto:request",
    ],
)

bailiff_test(
    name = "planner_test",
    size = "small",
    srcs = glob([
        "**/*_test.cc",
        "**/*_test.h",
    ]),
    deps = [":planner"],
)

bailiff_fuzzer(
    name = "plan_fuzz",
    srcs = ["plan_fuzz.cc"],
    deps = [":planner"],
)
