# Optional: hiprtc, with which a test compiles every kernel for gfx90a. It needs no GPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - hip-runtime-amd=6.3.3
