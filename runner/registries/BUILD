load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")
load("//tools:embed.bzl", "embedded_file")

bailiff_proto(name = "findings")

embedded_file(
    name = "ask_gradle",
    src = "tools/ask_gradle.gradle",
    function = "AskGradle",
)

embedded_file(
    name = "ask_maven",
    src = "tools/AskMaven.java",
    function = "AskMaven",
)

embedded_file(
    name = "ask_pip",
    src = "tools/ask_pip.py",
    function = "AskPip",
)

bailiff_library(
    name = "registries",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        ":ask_gradle",
        ":ask_maven",
        ":ask_pip",
        ":findings",
        "//base",
        "//base/fs",
        "//base/json",
        "//base/words",
        "//planner/scripts",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/glob",
        "//policy/network",
        "//policy/rules",
        "//policy/scope",
        "//runner/ports",
        "//sandbox",
        "//sandbox:interface",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "registries_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":registries"],
)

bailiff_fuzzer(
    name = "registries_fuzz",
    srcs = ["registries_fuzz.cc"],
    deps = [":registries"],
)
