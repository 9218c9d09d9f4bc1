load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "text",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = ["//base"],
)

bailiff_test(
    name = "text_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":text"],
)

bailiff_fuzzer(
    name = "plain_text_fuzz",
    srcs = ["plain_text_fuzz.cc"],
    deps = [":text"],
)
