load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "c_abi_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//base/json",
        "//serve/c",
    ],
)
