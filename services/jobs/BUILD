load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "job_store_interface",
    hdrs = ["job_store.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//proto:job",
        "//third_party:abseil",
    ],
)

bailiff_library(
    name = "jobs",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/threads",
        "//proto:job",
        "//runner:callbacks",
        "//runner/engine",
        "//runner/ports",
        "//runner/text",
        "//services/jobs/live",
        "//services/jobs/store",
    ],
)
