load("//tools:defs.bzl", "bailiff_test")

# The Windows halves of the shared code. tests/windows has the back end and whole runs.
bailiff_test(
    name = "plumbing_test",
    size = "small",
    srcs = glob(["*_windows_test.cc"]),
    target_compatible_with = ["@platforms//os:windows"],
    deps = [
        "//base",
        "//base/fs",
        "//runner/ports",
        "//runner/workspace",
        "//sandbox/net",
        "//services/jobs/live",
    ],
)
