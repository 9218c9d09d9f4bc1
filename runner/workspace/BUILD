load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "workspace",
    srcs = sources(),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["index_fixture.h"],
    ),
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/glob",
        "//proto:access",
        "//runner/redact",
        "//sandbox:spec",
    ],
)

bailiff_test(
    name = "workspace_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]) + ["index_fixture.h"],
    deps = [":workspace"],
)
