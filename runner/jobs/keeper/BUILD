load("//tools:defs.bzl", "bailiff_library", "bailiff_proto", "sources")

package(default_visibility = ["//:above_sandbox"])

bailiff_library(
    name = "keeper",
    srcs = sources(),
    hdrs = glob(["*.h"]),
    deps = [
        ":wire",
        "//base",
        "//runner/engine",
        "//runner/jobs:job_store_interface",
        "//runner/redact",
        "//runner/text",
        "//sandbox:input",
    ],
)

bailiff_proto(
    name = "wire",
    imports = [
        "//proto:job",
        "//runner/ports:port_claim",
    ],
)
