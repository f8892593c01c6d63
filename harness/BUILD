load("//tools/build_defs:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:from_harness"])

# Loops are written for the vectoriser, and nothing reads floating-point exception flags.
VECTORISE = [
    "-O3",
    "-fno-trapping-math",
]

[
    cc_library(
        name = "matrix_product_" + isa.lower(),
        srcs = ["matrix_product.cc"],
        hdrs = ["matrix_product.h"],
        copts = [
            "-march=" + level,
            "-Wno-maybe-uninitialized",  # in GCC's own AVX-512 header
        ],
        local_defines = [
            "CONVCHECK_MULTIPLY_ADD=MultiplyAdd" + isa,
            "Eigen=Eigen" + isa,
            "EIGEN_USE_AVX512_GEMM_KERNELS=0",  # they take long to compile
        ],
        visibility = ["//visibility:private"],
        deps = ["@conda//:eigen"],
    )
    for isa, level in [
        ("Sse2", "x86-64"),
        ("Avx2", "x86-64-v3"),
        ("Avx512", "x86-64-v4"),
    ]
]

# Data, bounds and comparison: functions of values, with no process or backend involved.
cc_library(
    name = "oracle",
    srcs = [
        "checksum.cc",
        "compare.cc",
        "conv_form.cc",
        "dropout_mask.cc",
        "exact_data.cc",
        "expect.cc",
        "feed.cc",
        "fill.cc",
        "gemm_oracle.cc",
        "locate.cc",
        "reduction.cc",
        "rows.cc",
        "vectorised.h",
    ],
    hdrs = [
        "checksum.h",
        "compare.h",
        "conv_form.h",
        "dropout_mask.h",
        "exact_data.h",
        "expect.h",
        "feed.h",
        "fill.h",
        "gemm_oracle.h",
        "locate.h",
        "reduction.h",
        "result.h",
        "rows.h",
    ],
    copts = VECTORISE,
    deps = [
        ":matrix_product_avx2",
        ":matrix_product_avx512",
        ":matrix_product_sse2",
        "//core",
        "//reference",
    ],
)

cc_library(
    name = "harness",
    srcs = [
        "arena.cc",
        "arena.h",
        "check_limits.cc",
        "checker.cc",
        "fork_server.cc",
        "guarded_run.cc",
        "guarded_run.h",
        "outbox.h",
        "protocol.cc",
        "stall_clock.cc",
        "status.h",
        "trial.cc",
        "trial.h",
        "worker.cc",
        "worker_process.cc",
        "worker_process.h",
    ],
    hdrs = [
        "check_limits.h",
        "checker.h",
        "fork_server.h",
        "interrupt.h",
        "protocol.h",
        "stall_clock.h",
        "worker.h",
    ],
    copts = VECTORISE,
    linkopts = ["-pthread"],
    deps = [":oracle"],
)

cc_library(
    name = "timed_buffers",
    srcs = ["timed_buffers.cc"],
    hdrs = ["timed_buffers.h"],
    deps = [":oracle"],
)

cc_library(
    name = "test_main",
    testonly = True,
    srcs = ["test_main.cc"],
    hdrs = ["test_main.h"],
    deps = [
        ":harness",
        "@conda//:gtest",
    ],
)

cc_library(
    name = "broken_backend",
    testonly = True,
    srcs = ["broken_backend.cc"],
    hdrs = ["broken_backend.h"],
    deps = [
        "//device/reference",
        "//reference",
    ],
)

cc_test(
    name = "harness_test",
    srcs = [
        "checker_test.cc",
        "oracle_test.cc",
    ],
    main = ":test_main",
    deps = [
        ":broken_backend",
        ":harness",
    ],
)
