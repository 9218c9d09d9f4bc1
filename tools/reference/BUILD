load("//tools:defs.bzl", "bailiff_binary", "protoc_command", "sources")

bailiff_binary(
    name = "generate",
    srcs = sources() + ["reference.h"],
    deps = [
        "//base",
        "//base/json",
        "//third_party:protobuf",
    ],
)

# Generated code has no comments, so the generator reads protoc's own account.
genrule(
    name = "descriptors",
    srcs = ["//proto:policy_sources"],
    outs = ["descriptors.binpb"],
    cmd = protoc_command() + " --include_imports --include_source_info -o $@ bailiff/v1/policy.proto",
    tools = ["//third_party:protoc"],
)

# `bazel test` fails if the checked-in files are stale, and `bazel run` rewrites them.
sh_test(
    name = "reference_test",
    size = "small",
    srcs = ["reference.sh"],
    data = [
        ":descriptors",
        ":generate",
        "//docs:policy.schema.json",
        "//docs:policy-reference.md",
    ],
    target_compatible_with = ["@platforms//os:linux"],
)
