load("//simulator/simt:kernels.bzl", "simt_library")
load("//tools/build_defs:cc.bzl", "cc_library")
load("//tools/build_defs:embed.bzl", "embedded_files")

package(default_visibility = ["//:from_device"])

# The kernels, written once. The simulator's build and the run-time compilers read the same files.
SOURCE = glob(["source/*"])

embedded_files(
    name = "source_files",
    srcs = SOURCE,
    function = "KernelSourceFiles",
    visibility = ["//visibility:private"],
)

simt_library(
    name = "instances",
    srcs = ["instances.cu"],
    includes = SOURCE,
    visibility = ["//visibility:private"],
)

cc_library(
    name = "routing",
    srcs = ["routing.cc"],
    hdrs = ["routing.h"],
    textual_hdrs = ["source/parameters.cuh"],
    deps = ["//core"],
)

cc_library(
    name = "planner",
    srcs = [
        "launches.cc",
        "plan.cc",
        "planner.cc",
    ],
    hdrs = [
        "launches.h",
        "plan.h",
        "planner.h",
    ],
    deps = [":routing"],
)

cc_library(
    name = "simt_backend",
    srcs = ["simt_backend.cc"],
    hdrs = ["simt_backend.h"],
    deps = [
        ":instances",
        ":planner",
        "//simulator/simt",
    ],
)

cc_library(
    name = "compiler",
    srcs = ["compiler.cc"],
    hdrs = ["compiler.h"],
    deps = [
        ":source_files",
        "//device/gpu",
    ],
)

cc_library(
    name = "gpu_backend",
    srcs = ["gpu_backend.cc"],
    hdrs = ["gpu_backend.h"],
    deps = [
        ":compiler",
        ":planner",
        "//device/gpu",
    ],
)
