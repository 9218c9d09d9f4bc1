load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "verify",
    srcs = sources() + glob(
        ["*.h"],
        exclude = ["verify.h"],
    ),
    hdrs = ["verify.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//base/temporary",
        "//policy",
        "//policy/files",
        "//policy/windows",
        "//proto:verify",
        "//runner",
        "//runner/verify/probe:image",
        "//runner/verify/probe:shared",
        "//third_party:re2",
    ],
)
