load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "gpu",
    srcs = [
        "device.cc",
        "device_buffers.cc",
        "driver.cc",
        "library_search.cc",
    ],
    hdrs = [
        "device.h",
        "device_buffers.h",
        "driver.h",
        "hip_properties.h",
        "library_search.h",
    ],
    deps = [
        "//core",
        "//device:dynamic_library",
        "@conda//:fmt",
    ],
)

# What the cudnn and miopen backends share.
cc_library(
    name = "vendor_library",
    srcs = [
        "library_backend.cc",
        "library_problem.cc",
    ],
    hdrs = [
        "library_backend.h",
        "library_call.h",
        "library_problem.h",
    ],
    deps = [
        ":gpu",
        "//core",
        "//device:dynamic_library",
        "@conda//:fmt",
    ],
)
