exports_files([
    "policy-reference.md",
    "policy.schema.json",
])
