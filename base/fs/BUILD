load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

# The static launcher links this, so it depends on nothing but base.
bailiff_library(
    name = "fs",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = ["//base"],
)

bailiff_test(
    name = "fs_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    target_compatible_with = ["@platforms//os:linux"],
    deps = [":fs"],
)
