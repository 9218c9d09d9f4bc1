load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "harness",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//base",
        "//services/runner",
        "//testing:matchers",
        "//tests/support",
        "//tests/support/machine",
    ],
)
