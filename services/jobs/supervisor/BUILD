load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "supervisor",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//runner/engine",
        "//services/jobs/live",
        "//services/residents",
    ],
)
