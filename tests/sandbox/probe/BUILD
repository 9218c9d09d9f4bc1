load("//tools:defs.bzl", "bailiff_binary")
load("//tools:unsanitized.bzl", "unsanitized")

bailiff_binary(
    name = "program",
    testonly = True,
    srcs = ["probe.cc"],
    tags = ["manual"],
    deps = ["//authoring/verify/probe:old_abi"],
)

# A sanitizer's own system calls and reservations would be in the way.
unsanitized(
    name = "probe",
    testonly = True,
    program = ":program",
    visibility = ["//tests:__subpackages__"],
)
