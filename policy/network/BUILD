load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "network",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/net",
        "//policy/glob",
        "//proto:network",
        "//proto:plan",
        "//proto:policy",
    ],
)

bailiff_test(
    name = "network_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":network"],
)

bailiff_fuzzer(
    name = "host_name_fuzz",
    srcs = ["host_name_fuzz.cc"],
    deps = [":network"],
)

bailiff_fuzzer(
    name = "request_pattern_fuzz",
    srcs = ["request_pattern_fuzz.cc"],
    deps = [":network"],
)
