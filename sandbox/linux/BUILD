load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "linux",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//sandbox:__pkg__"],
    deps = [
        "//base",
        "//base/fs",
        "//base/threads",
        "//sandbox:interface",
        "//sandbox/linux/filter",
        "//sandbox/linux/filter:default_filter",
        "//sandbox/linux/launcher:image",
        "//sandbox/linux/wire:shared",
    ],
)

bailiff_test(
    name = "linux_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":linux",
        "//tests/support/machine",
    ],
)
