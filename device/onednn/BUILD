load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "onednn",
    srcs = [
        "candidates.cc",
        "candidates.h",
        "declared_numerics.cc",
        "declared_numerics.h",
        "descriptors.cc",
        "descriptors.h",
        "execution.cc",
        "execution.h",
        "library.cc",
        "library.h",
        "onednn_backend.cc",
        "version2.cc",
        "version2.h",
        "version2_abi.h",
    ],
    hdrs = ["onednn_backend.h"],
    deps = [
        ":library_order",
        "//core",
        "//device:dynamic_library",
        "@conda//:onednn_headers",
    ],
)

cc_library(
    name = "library_order",
    srcs = ["library_order.cc"],
    hdrs = ["library_order.h"],
    deps = ["//core"],
)
