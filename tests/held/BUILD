load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "held_test",
    size = "medium",
    srcs = glob(["*.cc"]) + [
        "//tests/cli:program.cc",
        "//tests/cli:program.h",
        "//tests/home:day.h",
    ],
    data = [
        "//cli:bailiff",
        "//testdata/released",
    ],
    deps = [
        "//base",
        "//base/json",
        "//tests/harness",
    ],
)
