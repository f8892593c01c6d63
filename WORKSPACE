workspace(name = "convcheck")

load("//third_party:conda.bzl", "conda_environment")

local_repository(
    name = "rules_cc",
    path = "third_party/rules_cc",
)

conda_environment(
    name = "conda",
    build_file = "//third_party:conda.BUILD",
)
