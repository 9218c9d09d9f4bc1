load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "sources")
load("//tools:embed.bzl", "embedded_file")

# The service's descriptors with their comments, which generated C++ leaves out.
genrule(
    name = "describe_service",
    srcs = ["//proto:service_sources"],
    outs = ["service.binpb"],
    cmd = "$(execpath //third_party:protoc) -I{} --include_imports --include_source_info -o $@ proto/service.proto".format(
        package_relative_label("//:BUILD").workspace_root or ".",
    ),
    tools = ["//third_party:protoc"],
)

embedded_file(
    name = "descriptors",
    src = "service.binpb",
    function = "ServiceDescriptors",
)

bailiff_library(
    name = "mcp",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    visibility = ["//:above_runner"],
    deps = [
        ":descriptors",
        "//base",
        "//base/json",
        "//policy/planner",
        "//runner",
        "//runner/text",
        "//serve",
        "//serve/stdio",
    ],
)

bailiff_fuzzer(
    name = "mcp_fuzz",
    srcs = ["mcp_fuzz.cc"],
    deps = [":mcp"],
)
