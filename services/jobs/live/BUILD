load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

package(default_visibility = ["//:services_and_above"])

bailiff_library(
    name = "live",
    srcs = sources(),
    hdrs = glob(["**/*.h"]),
    implementation_deps = ["//base/spawn"],
    deps = [
        ":wire",
        "//base",
        "//base/fs",
        "//include:runner",
        "//policy/rules",
        "//runner/engine",
        "//runner/redact",
        "//runner/text",
        "//sandbox:input",
        "//services/jobs/screen",
    ],
)

bailiff_proto(
    name = "wire",
    imports = [
        "//proto:job",
        "//runner/ports:port_claim",
    ],
)
