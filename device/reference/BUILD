load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_device"])

cc_library(
    name = "reference",
    srcs = ["reference_backend.cc"],
    hdrs = ["reference_backend.h"],
    deps = [
        "//core",
        "//reference",
    ],
)
