load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "net",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = ["//base"],
)

bailiff_test(
    name = "net_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":net"],
)
