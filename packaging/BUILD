load(":archive.bzl", "merged_archive")

# The C++ library, with "bailiff/bailiff.hpp" as when it is installed.
alias(
    name = "cpp",
    actual = "//services/runner",
    visibility = ["//visibility:public"],
)

merged_archive(
    name = "bailiff_cpp",
    tags = ["manual"],
    deps = [
        ":cpp",
        "//serve/c",
    ],
)

merged_archive(
    name = "program",
    program = "//cli:bailiff",
    tags = ["manual"],
)
