load("@cuda//:found.bzl", "CUDNN_LIBRARY", "HAS_CUDNN")
load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "cudnn",
    srcs = ["cudnn_backend.cc" if HAS_CUDNN else "without_headers.cc"],
    hdrs = ["cudnn_backend.h"],
    deps = ["//core"] + ([":calls"] if HAS_CUDNN else []),
)

cc_library(
    name = "calls",
    srcs = [
        "descriptors.cc",
        "dropout.cc",
        "engines.cc",
        "graph_convolution.cc",
        "graph_descriptor.cc",
        "legacy_convolution.cc",
        "library.cc",
        "lrn.cc",
        "pooling.cc",
    ] if HAS_CUDNN else [],
    hdrs = [
        "descriptors.h",
        "engines.h",
        "graph_descriptor.h",
        "library.h",
        "routines.h",
    ],
    local_defines = ["CONVCHECK_CUDNN_LIBRARY='\"{}\"'".format(CUDNN_LIBRARY)],
    deps = [
        "//core",
        "//device/gpu:vendor_library",
        "@conda//:fmt",
        "@cuda//:cudnn_headers",
    ],
)
