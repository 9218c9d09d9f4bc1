load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "utf16",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = ["//base"],
)

bailiff_test(
    name = "utf16_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":utf16"],
)
