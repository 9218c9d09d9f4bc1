load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "files",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//base/threads",
        "//base/utf16",
        "//include:runner",
        "//proto:files",
        "//proto:search",
        "//runner/audit",
        "//runner/checkpoints",
        "//runner/engine",
        "//runner/private_folders",
        "//runner/workspace",
        "//services/files/search",
        "//services/files/text",
        "//services/files/tree",
    ],
)
