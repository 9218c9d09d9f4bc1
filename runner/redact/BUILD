load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "redact",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//policy/environment",
        "//policy/glob",
        "//proto:redaction",
    ],
)

bailiff_fuzzer(
    name = "redactor_fuzz",
    srcs = ["redactor_fuzz.cc"],
    deps = [":redact"],
)

bailiff_test(
    name = "redact_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":redact"],
)
