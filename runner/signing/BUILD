load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "signing",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    implementation_deps = ["//base/spawn"],
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//base/fs",
        "//base/temporary",
        "//base/words",
        "//policy/files",
        "//policy/scope",
        "//runner/audit",
        "//sandbox",
        "//sandbox:host_line",
        "//sandbox:interface",
        "//sandbox:spec",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "signing_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [":signing"],
)

bailiff_fuzzer(
    name = "signed_object_fuzz",
    srcs = ["signed_object_fuzz.cc"],
    deps = [":signing"],
)
