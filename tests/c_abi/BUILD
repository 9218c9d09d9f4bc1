load("@rules_cc//cc:defs.bzl", "cc_library")
load("//tools:defs.bzl", "bailiff_test")

bailiff_test(
    name = "c_abi_test",
    srcs = glob(["*.cc"]),
    deps = [
        ":host",
        "//base/json",
        "//serve/c",
        "//tests/network:peers",
    ],
)

# A host's own files, with names that Bailiff's have in its repository.
genrule(
    name = "host_protos",
    outs = [
        "host_request.cc",
        "host_spec.cc",
    ],
    cmd = """
        made=$$(mktemp -d) && mkdir $$made/proto $$made/sandbox
        for name in proto/request sandbox/spec; do
          echo 'syntax = "proto3";' > $$made/$$name.proto
          $(execpath //third_party:protoc) -I$$made --cpp_out=$$made $$name.proto
          cat $$made/$$name.pb.h $$made/$$name.pb.cc | grep -v '^#include ".*[.]pb[.]h"' > $(RULEDIR)/host_$${name#*/}.cc
        done
        rm -r $$made""",
    tools = ["//third_party:protoc"],
)

cc_library(
    name = "host",
    srcs = [":host_protos"],
    copts = ["-w"],
    deps = ["//third_party:protobuf"],
    alwayslink = True,
)
