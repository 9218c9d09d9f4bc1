load("//tools:defs.bzl", "bailiff_binary", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "cli",
    srcs = sources(exclude = [
        "dispatch.cc",
        "main*.cc",
    ]),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["dispatch.h"],
    ),
    visibility = ["//cli:__subpackages__"],
    deps = [
        "//authoring",
        "//base",
        "//base/json",
        "//planner",
        "//policy",
        "//runner/ports",
        "//serve/stdio",
        "//services/jobs",
        "//services/jobs/supervisor",
        "//services/runner",
        "//services/state",
        "//third_party:cli11",
    ],
)

bailiff_binary(
    name = "bailiff",
    srcs = sources([
        "dispatch.*",
        "main*.cc",
    ]),
    visibility = ["//visibility:public"],
    deps = [
        ":cli",
        "//cli/authoring",
        "//cli/manual",
        "//cli/mcp",
        "//cli/verify",
    ],
)

bailiff_test(
    name = "cli_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":cli"],
)
