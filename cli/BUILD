load("//tools:defs.bzl", "bailiff_binary", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "cli",
    srcs = sources(exclude = [
        "*_linux.cc",
        "*_posix.cc",
        "main.cc",
    ]) + select({
        "@platforms//os:linux": glob([
            "*_linux.cc",
            "*_posix.cc",
        ]),
    }),
    hdrs = glob(["*.h"]),
    deps = [
        "//base",
        "//policy",
        "//policy/planner",
        "//runner",
        "//runner/jobs",
        "//serve/json",
        "//serve/stdio",
        "//supervisor",
        "//third_party:cli11",
    ],
)

bailiff_binary(
    name = "bailiff",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [":cli"],
)

bailiff_test(
    name = "cli_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":cli"],
)
