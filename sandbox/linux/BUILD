load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "linux",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//sandbox:__pkg__"],
    deps = [
        "//base",
        "//sandbox:interface",
        "//sandbox/linux/filter",
        "//sandbox/linux/filter:default_filter",
        "//sandbox/linux/launcher:image",
        "//sandbox/linux/wire:shared",
    ],
)
