load("//tools:defs.bzl", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "rules",
    srcs = sources(),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["test_rules.h"],
    ),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/words",
        "//policy/glob",
        "//policy/windows",
        "//proto:plan",
        "//proto:policy",
        "//third_party:re2",
    ],
)

bailiff_library(
    name = "test_rules",
    testonly = True,
    hdrs = ["test_rules.h"],
    visibility = ["//policy:__subpackages__"],
    deps = [":rules"],
)

bailiff_test(
    name = "rules_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":test_rules"],
)
