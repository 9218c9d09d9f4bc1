exports_files(["LICENSE"])

# Who may depend on each layer. docs/architecture.md says why.
package_group(
    name = "policy_and_above",
    includes = [":planner_and_above"],
    packages = ["//policy/..."],
)

package_group(
    name = "planner_and_above",
    includes = [":runner_and_above"],
    packages = ["//planner/..."],
)

package_group(
    name = "runner_and_above",
    includes = [":services_and_above"],
    packages = ["//runner/..."],
)

package_group(
    name = "services_and_above",
    includes = [":authoring_and_above"],
    packages = ["//services/..."],
)

package_group(
    name = "authoring_and_above",
    includes = [":ways_in"],
    packages = ["//authoring/..."],
)

package_group(
    name = "ways_in",
    packages = [
        "//agents/...",
        "//bench/...",
        "//cli/...",
        "//packaging/...",
        "//serve/...",
        "//testing/...",
        "//tests/...",
        "//tools/...",
    ],
)
