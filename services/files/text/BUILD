load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "text",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//base/words",
        "//services/diff",
    ],
)

bailiff_fuzzer(
    name = "patch_fuzz",
    srcs = ["patch_fuzz.cc"],
    deps = [":text"],
)

bailiff_test(
    name = "text_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":text"],
)
