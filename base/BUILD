load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "base",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//third_party:abseil",
        "//third_party:libmd",
    ],
)

bailiff_test(
    name = "base_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":base"],
)
