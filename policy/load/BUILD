load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

package(default_visibility = ["//:policy_and_above"])

bailiff_proto(
    name = "merged",
    imports = ["//proto:policy"],
)

bailiff_library(
    name = "load",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    deps = [
        ":merged",
        "//base",
        "//base/json",
        "//base/utf16",
        "//base/words",
        "//policy/glob",
        "//policy/network",
        "//policy/rules",
        "//proto:policy",
    ],
)

bailiff_test(
    name = "load_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        "//policy",
        "//policy/rules",
    ],
)
