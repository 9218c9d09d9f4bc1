load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "support",
    testonly = True,
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//base",
        "//testing:workspace",
        "//third_party:googletest",
        "//third_party:protobuf",
    ],
)
