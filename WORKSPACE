workspace(name = "convcheck")

load("//device/kernels:compilers.bzl", "gpu_compilers")
load("//third_party:conda.bzl", "conda_environment")
load("//third_party:cuda.bzl", "cuda_headers")

local_repository(
    name = "rules_cc",
    path = "third_party/rules_cc",
)

conda_environment(
    name = "conda",
    build_file = "//third_party:conda.BUILD",
)

cuda_headers(name = "cuda")

gpu_compilers(name = "gpu_compilers")
