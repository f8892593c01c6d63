# Optional, for a machine with no CUDA toolkit: NVRTC, with which a test compiles every kernel for
# sm_90. It needs no GPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-nvrtc=13.0.88
