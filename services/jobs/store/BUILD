load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "store",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//include:runner",
        "//services/jobs/live",
        "//third_party:sqlite",
    ],
)
