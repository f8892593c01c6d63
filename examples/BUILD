load("//tools/build_defs:cc.bzl", "TEST_ENV")

[
    sh_test(
        name = name,
        srcs = [name + ".sh"],
        args = ["$(rootpath //tools:convcheck)"],
        data = data + [
            "//tools:convcheck",
            "//tools/cli:expect.sh",
        ],
        env = TEST_ENV,
    )
    for name, data in {
        "onnx_test": ["onnx/make_model.py"],
        "own_kernel_test": [
            "cuda/global_average.cu",
            "python/average_pool.py",
            "//examples/plugin:depthwise.c",
            "//examples/plugin:libdepthwise.so",
            "//examples/plugin:libfixed.so",
            "//include:convcheck/plugin.h",
        ],
        "pytorch_test": ["//golden:reproducer_files"],
    }.items()
]
