load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "stages_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//services/stages",
        "//tests/harness",
    ],
)
