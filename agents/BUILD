load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")
load("//tools:embed.bzl", "embedded_file")

embedded_file(
    name = "opencode_plugin",
    src = "setup/opencode_plugin.js",
    function = "OpenCodePlugin",
)

bailiff_library(
    name = "agents",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:ways_in"],
    deps = [
        ":opencode_plugin",
        "//authoring",
        "//authoring/verify",
        "//base",
        "//base/fs",
        "//base/json",
        "//base/words",
        "//planner",
        "//planner/shell",
        "//policy",
        "//policy/files",
        "//policy/glob",
        "//policy/scope",
        "//runner/workspace",
        "//services/residents",
        "//services/runner",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "agents_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":agents"],
)

bailiff_fuzzer(
    name = "agents_fuzz",
    srcs = ["agents_fuzz.cc"],
    deps = [":agents"],
)
