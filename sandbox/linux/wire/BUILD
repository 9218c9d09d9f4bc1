# What the host's side and the launcher have to agree on.

load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

bailiff_proto(
    name = "wire",
    imports = ["//sandbox:spec"],
)

bailiff_library(
    name = "shared",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//sandbox/linux:__subpackages__"],
    deps = [
        ":wire",
        "//base",
    ],
)
