load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//:__subpackages__"])

# The public headers alone, which may include no private one. Each layer implements its part.
cc_library(
    name = "host",
    hdrs = ["bailiff/host.h"],
    strip_include_prefix = ".",
)

cc_library(
    name = "policy",
    hdrs = [
        "bailiff/plan.h",
        "bailiff/policy.h",
    ],
    strip_include_prefix = ".",
    deps = [
        ":host",
        "//proto:plan",
        "//proto:policy",
        "//proto:request",
        "//third_party:abseil",
    ],
)

cc_library(
    name = "runner",
    hdrs = [
        "bailiff/bailiff.hpp",
        "bailiff/files.h",
        "bailiff/held.h",
        "bailiff/jobs.h",
        "bailiff/residents.h",
        "bailiff/runner.h",
        "bailiff/stages.h",
    ],
    strip_include_prefix = ".",
    deps = [
        ":policy",
        "//proto:files",
        "//proto:held",
        "//proto:job",
        "//proto:resident",
        "//proto:search",
        "//proto:system",
    ],
)

cc_library(
    name = "c",
    hdrs = ["bailiff/bailiff.h"],
    strip_include_prefix = ".",
)
