load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")

bailiff_library(
    name = "contract",
    srcs = sources() + glob(
        ["**/*.h"],
        exclude = ["contract.h"],
    ),
    hdrs = ["contract.h"],
    visibility = ["//:runner_and_above"],
    deps = [
        "//base",
        "//base/json",
        "//proto:contract",
        "//proto:result",
        "//runner/redact",
        "//third_party:re2",
    ],
)

bailiff_fuzzer(
    name = "contract_fuzz",
    srcs = ["contract_fuzz.cc"],
    deps = [":contract"],
)
