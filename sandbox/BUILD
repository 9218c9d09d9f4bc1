load("//tools:defs.bzl", "bailiff_library", "bailiff_proto")

package(default_visibility = [
    "//:runner_and_above",
    "//sandbox:__subpackages__",
])

bailiff_proto(name = "spec")

bailiff_library(
    name = "lent_descriptor",
    hdrs = ["lent_descriptor.h"],
)

bailiff_library(
    name = "host_line",
    hdrs = ["host_line.h"],
)

bailiff_library(
    name = "mask_count",
    hdrs = ["mask_count.h"],
    deps = ["//base"],
)

bailiff_library(
    name = "inside_network",
    hdrs = ["inside_network.h"],
    deps = ["//base"],
)

bailiff_library(
    name = "input",
    hdrs = ["input.h"],
    deps = [
        "//base",
        "//proto:request",
    ],
)

bailiff_library(
    name = "interface",
    hdrs = ["sandbox.h"],
    deps = [
        ":input",
        ":inside_network",
        ":lent_descriptor",
        ":spec",
        "//base",
        "//proto:result",
        "//proto:system",
    ],
)

bailiff_library(
    name = "sandbox",
    deps = [":interface"] + select({
        "@platforms//os:linux": ["//sandbox/linux"],
        "@platforms//os:windows": ["//sandbox/windows"],
    }),
)
