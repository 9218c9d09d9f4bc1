load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "windows",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    target_compatible_with = ["@platforms//os:windows"],
    visibility = [
        "//sandbox:__pkg__",
        "//tests/windows:__pkg__",
    ],
    deps = [
        "//base",
        "//base/fs",
        "//sandbox:interface",
    ],
)
