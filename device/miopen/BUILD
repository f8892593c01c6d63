load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "declarations",
    hdrs = ["declarations.h"],
)

cc_library(
    name = "miopen",
    srcs = [
        "convolution.cc",
        "library.cc",
        "library.h",
        "miopen_backend.cc",
        "pooling_and_lrn.cc",
        "routines.h",
    ],
    hdrs = ["miopen_backend.h"],
    deps = [
        ":declarations",
        "//core",
        "//device/gpu:vendor_library",
        "@conda//:fmt",
    ],
)
