load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_proto", "bailiff_test", "sources")

bailiff_library(
    name = "search",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        ":record",
        "//base",
        "//base/fs",
        "//base/utf16",
        "//policy/files",
        "//policy/glob",
        "//policy/scope",
        "//runner/workspace",
        "//services/diff",
        "//services/files/tree",
        "//third_party:re2",
    ],
)

bailiff_proto(
    name = "record",
    imports = ["//proto:search"],
)

bailiff_fuzzer(
    name = "matcher_fuzz",
    srcs = ["matcher_fuzz.cc"],
    deps = [":search"],
)

bailiff_test(
    name = "search_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":search"],
)
