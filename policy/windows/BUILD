load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "windows",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/fs",
    ],
)

bailiff_test(
    name = "windows_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":windows"],
)

bailiff_fuzzer(
    name = "cmd_text_fuzz",
    srcs = ["cmd_text_fuzz.cc"],
    deps = [":windows"],
)
