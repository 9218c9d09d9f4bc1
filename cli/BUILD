load("//tools:defs.bzl", "bailiff_binary", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "cli",
    srcs = sources(exclude = ["main*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//agents",
        "//authoring",
        "//authoring:junit",
        "//authoring/learn",
        "//authoring/replay",
        "//authoring/verify",
        "//base",
        "//base/fs",
        "//base/json",
        "//planner",
        "//policy",
        "//policy/load",
        "//runner/ports",
        "//runner/text",
        "//serve/mcp",
        "//serve/stdio",
        "//services/jobs",
        "//services/jobs/supervisor",
        "//services/residents",
        "//services/runner",
        "//services/state",
        "//third_party:cli11",
    ],
)

bailiff_binary(
    name = "bailiff",
    srcs = sources(["main*.cc"]),
    linkopts = select({
        # See main_descriptors_linux.cc.
        "@platforms//os:linux": ["-Wl,--wrap=_ZN6google8protobuf8internal20AddDescriptorsRunnerC1EPKNS1_15DescriptorTableE"],
        "//conditions:default": [],
    }),
    visibility = ["//visibility:public"],
    deps = [":cli"],
)

bailiff_test(
    name = "cli_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":cli"],
)
