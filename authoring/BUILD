load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

package(default_visibility = ["//:authoring_and_above"])

bailiff_library(
    name = "junit",
    srcs = ["junit.cc"],
    hdrs = ["junit.h"],
    deps = ["//base"],
)

bailiff_library(
    name = "authoring",
    srcs = sources(exclude = ["junit.cc"]),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["junit.h"],
    ),
    deps = [
        ":junit",
        "//base",
        "//base/json",
        "//base/temporary",
        "//base/words",
        "//planner",
        "//planner/scripts",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/glob",
        "//policy/load",
        "//policy/network",
        "//policy/rules",
        "//policy/scope",
        "//policy/windows",
        "//proto:authoring",
        "//proto:result",
        "//runner/engine",
    ],
)

bailiff_fuzzer(
    name = "authoring_fuzz",
    srcs = ["authoring_fuzz.cc"],
    deps = [":authoring"],
)
