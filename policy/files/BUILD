load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "bailiff_test", "sources")

bailiff_library(
    name = "files",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:policy_and_above"],
    deps = [
        "//base",
        "//base/fragments",
        "//base/fs",
        "//base/words",
        "//policy",
        "//policy/glob",
        "//policy/windows",
        "//proto:access",
        "//third_party:libmd",
        "//third_party:zlib",
    ],
)

bailiff_test(
    name = "files_test",
    size = "small",
    srcs = glob(["**/*_test.cc"]),
    deps = [":files"],
)

[bailiff_fuzzer(
    name = name.split("/")[-1],
    srcs = [name + ".cc"],
    deps = [
        ":files",
        "//base/temporary",
        "//third_party:zlib",
    ],
) for name in [
    "changes/tokens_fuzz",
    "git/git_config_fuzz",
    "git/git_index_fuzz",
    "git/git_objects_fuzz",
    "git/git_refs_fuzz",
    "path_pattern_fuzz",
]]
