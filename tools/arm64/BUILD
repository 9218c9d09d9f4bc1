load("@rules_cc//cc:defs.bzl", "cc_toolchain")
load(":gcc.bzl", "gcc_config")

platform(
    name = "linux",
    constraint_values = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
)

gcc_config(
    name = "config",
    tags = ["manual"],
)

filegroup(name = "nothing")

cc_toolchain(
    name = "tools",
    all_files = ":nothing",
    compiler_files = ":nothing",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    tags = ["manual"],
    toolchain_config = ":config",
)

toolchain(
    name = "gcc",
    target_compatible_with = [
        "@platforms//cpu:aarch64",
        "@platforms//os:linux",
    ],
    toolchain = ":tools",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
