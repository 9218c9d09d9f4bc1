load("//tools:defs.bzl", "bailiff_library")

bailiff_library(
    name = "support",
    testonly = True,
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//base",
        "//third_party:googletest",
        "//third_party:protobuf",
    ],
)
