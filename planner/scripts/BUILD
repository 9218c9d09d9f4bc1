load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "scripts",
    srcs = sources(),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["**/*_test.h"],
    ),
    visibility = [
        "//:planner_and_above",
        "//policy/guard:__pkg__",
    ],
    deps = [
        "//base",
        "//base/json",
        "//base/words",
        "//policy/files",
        "//policy/glob",
        "//policy/guard",
        "//policy/rules",
        "//policy/scope",
        "//policy/windows",
        "//proto:plan",
        "//third_party:re2",
    ],
)

bailiff_test(
    name = "scripts_test",
    size = "small",
    srcs = glob([
        "**/*_test.cc",
        "**/*_test.h",
    ]),
    deps = [":scripts"],
)

[bailiff_fuzzer(
    name = name.split("/")[-1],
    srcs = [name + ".cc"],
    deps = [":scripts"],
) for name in [
    "manifest_fuzz",
    "script_call_fuzz",
    "managers/settings_file_fuzz",
]]
