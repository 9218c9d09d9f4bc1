load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "json",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//base",
        "//third_party:json",
        "//third_party:protobuf",
    ],
)

bailiff_test(
    name = "json_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":json",
        "//proto:service",
    ],
)
