load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "files",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy",
        "//proto:access",
        "//third_party:libmd",
    ],
)
