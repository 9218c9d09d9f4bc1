load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "policy",
    srcs = sources(),
    hdrs = ["default_policy.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//base",
        "//include:policy",
        "//policy/load",
        "//policy/profiles:dev",
        "//policy/profiles:everyday",
        "//policy/profiles:installs",
        "//policy/profiles:read_only",
        "//policy/rules",
        "//proto:policy",
    ],
)

bailiff_test(
    name = "policy_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [
        ":policy",
        "//policy/rules:test_rules",
    ],
)

bailiff_fuzzer(
    name = "policy_fuzz",
    srcs = ["policy_fuzz.cc"],
    deps = [":policy"],
)
