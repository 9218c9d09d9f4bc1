load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "stdio",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:ways_in"],
    deps = [
        "//base",
        "//base/json",
        "//serve",
    ],
)

bailiff_fuzzer(
    name = "codec_fuzz",
    srcs = ["codec_fuzz.cc"],
    deps = [":stdio"],
)

bailiff_test(
    name = "stdio_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":stdio"],
)
