load("//tools:defs.bzl", "bailiff_library", "sources")

bailiff_library(
    name = "verify",
    srcs = sources() + glob(
        ["**/*.h"],
        exclude = [
            "bare_process.h",
            "verify.h",
        ],
    ),
    hdrs = [
        "bare_process.h",
        "verify.h",
    ],
    implementation_deps = ["//base/spawn"],
    visibility = [
        "//:authoring_and_above",
        "//runner/verify:__pkg__",
    ],
    deps = [
        "//authoring/verify/probe:image",
        "//authoring/verify/probe:shared",
        "//base",
        "//base/temporary",
        "//policy",
        "//policy/files",
        "//policy/windows",
        "//proto:verify",
        "//services/runner",
        "//third_party:re2",
    ],
)
