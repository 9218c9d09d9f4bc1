exports_files(["LICENSE"])

# Who may depend on each layer. docs/architecture.md says why.
package_group(
    name = "above_policy",
    includes = [":above_sandbox"],
    packages = ["//policy/..."],
)

package_group(
    name = "above_sandbox",
    includes = [":above_runner"],
    packages = ["//runner/..."],
)

package_group(
    name = "above_runner",
    packages = [
        "//bench/...",
        "//cli/...",
        "//packaging/...",
        "//serve/...",
        "//supervisor/...",
        "//testing/...",
        "//tests/...",
        "//tools/...",
    ],
)
