load("//tools:defs.bzl", "bailiff_binary", "bailiff_test")

_WINDOWS = ["@platforms//os:windows"]

bailiff_binary(
    name = "probe",
    testonly = True,
    srcs = ["probe.cc"],
    linkopts = ["-municode"],
    target_compatible_with = _WINDOWS,
)

bailiff_test(
    name = "windows_test",
    srcs = glob([
        "*_test.cc",
        "*.h",
    ]),
    data = [
        ":probe",
        "//cli:bailiff",
    ],
    target_compatible_with = _WINDOWS,
    deps = [
        "//sandbox/windows",
        "//services/runner",
        "//third_party:re2",
    ],
)
