load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load(":mingw.bzl", "mingw_config")

platform(
    name = "x86_64",
    constraint_values = [
        "@platforms//cpu:x86_64",
        "@platforms//os:windows",
    ],
)

mingw_config(
    name = "config",
    tags = ["manual"],
)

filegroup(name = "nothing")

filegroup(
    name = "linker",
    srcs = ["collect2"],
)

cc_toolchain(
    name = "tools",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":linker",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    tags = ["manual"],
    toolchain_config = ":config",
)

toolchain(
    name = "mingw",
    target_compatible_with = ["@platforms//os:windows"],
    toolchain = ":tools",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
