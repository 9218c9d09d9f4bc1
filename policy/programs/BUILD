load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "programs",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//policy",
        "//policy/files",
        "//policy/windows",
        "//proto:plan",
    ],
)

bailiff_test(
    name = "programs_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":programs"],
)

bailiff_fuzzer(
    name = "env_shebang_fuzz",
    srcs = ["env_shebang_fuzz.cc"],
    deps = [":programs"],
)
