load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "jobs",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//base/threads",
        "//include:runner",
        "//proto:job",
        "//runner/engine",
        "//runner/ports",
        "//runner/text",
        "//services/jobs/live",
        "//services/jobs/screen",
        "//services/jobs/store",
        "//services/residents",
        "//third_party:re2",
    ],
)
