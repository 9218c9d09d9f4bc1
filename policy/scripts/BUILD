load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "scripts",
    srcs = sources(),
    hdrs = glob(
        ["*.h"],
        exclude = ["*_test.h"],
    ),
    visibility = ["//:above_policy"],
    deps = [
        "//base",
        "//policy/files",
        "//policy/rules",
        "//policy/scope",
        "//policy/windows",
        "//proto:plan",
        "//third_party:json",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "scripts_test",
    size = "small",
    srcs = glob([
        "*_test.cc",
        "*_test.h",
    ]),
    deps = [":scripts"],
)

[bailiff_fuzzer(
    name = name,
    srcs = [name + ".cc"],
    deps = [":scripts"],
) for name in [
    "manifest_fuzz",
    "script_call_fuzz",
    "settings_file_fuzz",
]]
