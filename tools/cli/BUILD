load("//tools/build_defs:cc.bzl", "cc_library")

package(default_visibility = ["//:from_tools"])

cc_library(
    name = "command",
    srcs = ["command_line.cc"],
    hdrs = ["command.h"],
    # Parsing a few flags needs no speed, and optimising CLI11 takes long.
    copts = [
        "-O0",
        "-U_FORTIFY_SOURCE",
    ],
    deps = [
        "//core",
        "@conda//:cli11",
    ],
)
