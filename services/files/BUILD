load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "files",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//base/threads",
        "//include:runner",
        "//proto:files",
        "//proto:search",
        "//runner/audit",
        "//runner/checkpoints",
        "//runner/engine",
        "//runner/private_folders",
        "//runner/workspace",
        "//services/files/search",
        "//services/files/tree",
    ],
)

bailiff_test(
    name = "files_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":files"],
)
