load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")
load("//tools/build_defs:embed.bzl", "embedded_files")

package(default_visibility = ["//:from_simulator"])

embedded_files(
    name = "chip_files",
    srcs = glob(["chips/*.json"]),
    function = "NpuChipFiles",
    visibility = ["//visibility:private"],
)

cc_library(
    name = "chip",
    srcs = [
        "chip.cc",
        "fields.cc",
    ],
    hdrs = [
        "chip.h",
        "fields.h",
    ],
    deps = [
        ":chip_files",
        "//core",
        "@conda//:absl_strings",
        "@conda//:fmt",
        "@conda//:json",
    ],
)

cc_library(
    name = "cube",
    srcs = ["cube.cc"],
    hdrs = ["cube.h"],
    # Vectorises the loops that widen operands.
    copts = ["-fvect-cost-model=dynamic"],
    deps = [
        ":chip",
        "//core",
    ],
)

cc_library(
    name = "machine",
    srcs = [
        "datapath.cc",
        "datapath.h",
        "instruction.cc",
        "machine.cc",
        "memory.cc",
    ],
    hdrs = [
        "instruction.h",
        "machine.h",
        "memory.h",
    ],
    deps = [
        ":chip",
        ":cube",
        "//core",
        "@conda//:fmt",
    ],
)

# Plans, tilers and the does-it-fit answer.
cc_library(
    name = "tiling",
    srcs = [
        "allocation.cc",
        "fit.cc",
        "formats.cc",
        "plan.cc",
        "staging.cc",
        "tiler.cc",
        "workload.cc",
    ],
    hdrs = [
        "allocation.h",
        "fit.h",
        "formats.h",
        "plan.h",
        "staging.h",
        "tiler.h",
        "window.h",
        "workload.h",
    ],
    deps = [
        ":chip",
        ":cube",
        ":machine",
        "//core",
        "@conda//:fmt",
    ],
)

cc_library(
    name = "npu",
    srcs = [
        "compulsory.cc",
        "convolution_kernel.cc",
        "cube_core.cc",
        "cube_core.h",
        "job.cc",
        "kernels.cc",
        "pooling_kernel.cc",
        "simulate.cc",
        "weight_gradient_kernel.cc",
    ],
    hdrs = [
        "compulsory.h",
        "job.h",
        "kernels.h",
        "simulate.h",
    ],
    deps = [
        ":machine",
        ":tiling",
        "//core",
    ],
)

cc_test(
    name = "npu_test",
    srcs = [
        "chip_test.cc",
        "fit_test.cc",
        "machine_test.cc",
        "numbers_test.cc",
    ],
    deps = [":npu"],
)

exports_files(["chips/910b2.json"])
