# What the host's side and the launcher have to agree on.

load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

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

bailiff_test(
    name = "wire_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":shared"],
)
