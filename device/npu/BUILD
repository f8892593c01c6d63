load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "npu",
    srcs = ["npu_backend.cc"],
    hdrs = [
        "host_data.h",
        "npu_backend.h",
    ],
    deps = [
        "//core",
        "//simulator/npu",
        "@conda//:fmt",
    ],
)
