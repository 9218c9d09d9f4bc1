load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "temporary",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//base",
        "//base/fs",
    ],
)
