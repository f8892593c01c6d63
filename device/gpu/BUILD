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
