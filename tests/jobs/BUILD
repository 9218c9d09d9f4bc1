load("//tools:defs.bzl", "bailiff_binary", "bailiff_library", "bailiff_test")

bailiff_binary(
    name = "job_host",
    testonly = True,
    srcs = ["job_host.cc"],
    deps = [
        "//services/jobs",
        "//services/jobs/live",
        "//services/jobs/supervisor",
    ],
)

bailiff_library(
    name = "job_site",
    testonly = True,
    srcs = ["job_site.cc"],
    hdrs = ["job_site.h"],
    data = [":job_host"],
    deps = [
        "//services/jobs",
        "//tests/support",
    ],
)

bailiff_test(
    name = "jobs_test",
    size = "medium",
    srcs = glob(
        ["*_test.cc"],
        exclude = ["crash_test.cc"],
    ),
    data = ["//testdata/jobs:v1_store"],
    shard_count = 2,
    deps = [
        ":job_site",
        "//services/jobs/screen",
        "//tests/support/machine",
    ],
)

bailiff_test(
    name = "crash_test",
    size = "medium",
    srcs = ["crash_test.cc"],
    deps = [":job_site"],
)
