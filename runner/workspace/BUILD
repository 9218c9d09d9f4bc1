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
        "//base/fragments",
        "//base/fs",
        "//base/words",
        "//policy",
        "//policy/environment",
        "//policy/files",
        "//policy/glob",
        "//proto:access",
        "//proto:result",
        "//runner/redact",
        "//sandbox:host_line",
        "//sandbox:mask_count",
        "//sandbox:spec",
    ],
)

bailiff_test(
    name = "workspace_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]) + ["index_fixture.h"],
    deps = [":workspace"],
)
