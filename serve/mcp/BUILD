load("//tools:defs.bzl", "bailiff_fuzzer", "bailiff_library", "protoc_command", "sources")
load("//tools:embed.bzl", "embedded_file")

# The service's descriptors with their comments, which generated C++ leaves out.
genrule(
    name = "describe_service",
    srcs = ["//proto:service_sources"],
    outs = ["service.binpb"],
    cmd = protoc_command() + " --include_imports --include_source_info -o $@ bailiff/v1/service.proto",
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
    hdrs = glob(["**/*.h"]),
    visibility = ["//:ways_in"],
    deps = [
        ":descriptors",
        "//base",
        "//base/json",
        "//planner",
        "//runner/text",
        "//serve",
        "//serve/stdio",
        "//services/jobs/live",
        "//services/runner",
    ],
)

bailiff_fuzzer(
    name = "mcp_fuzz",
    srcs = ["mcp_fuzz.cc"],
    deps = [":mcp"],
)
