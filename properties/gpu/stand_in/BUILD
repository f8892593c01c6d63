load("@cuda//:found.bzl", "HAS_CUDNN")
load("//tools/build_defs:cc.bzl", "cc_binary", "cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:from_properties"],
)

cc_library(
    name = "flaw",
    hdrs = ["flaw.h"],
    deps = ["//core"],
)

# Stands in for both drivers, MIOpen and cuDNN at once, so that they share one device.
cc_binary(
    name = "libstand_in.so",
    srcs = glob(
        [
            "*.cc",
            "*.h",
            "miopen/*",
        ] + (["cudnn/*"] if HAS_CUDNN else []),
        exclude = ["flaw.h"],
    ),
    copts = ["-O1"],
    linkshared = True,
    deps = [
        ":flaw",
        "//core",
        "//device/gpu",
        "//device/miopen:declarations",
        "//reference",
        "@cuda//:cudnn_headers",
    ],
)
