load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

bailiff_library(
    name = "screen",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:services_and_above"],
    deps = [
        "//base",
        "//proto:job",
        "//runner/redact",
        "//runner/text",
        "//third_party:libvterm",
    ],
)

bailiff_fuzzer(
    name = "screen_fuzz",
    srcs = ["screen_fuzz.cc"],
    deps = [":screen"],
)
