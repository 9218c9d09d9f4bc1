load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "jobs",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/threads",
        "//include:runner",
        "//proto:job",
        "//runner/engine",
        "//runner/ports",
        "//runner/text",
        "//services/jobs/live",
        "//services/jobs/store",
        "//services/residents",
    ],
)
