# Optional, for a machine with no CUDA toolkit: cuDNN and NVRTC, with the headers that the cudnn
# backend is compiled against. It needs no GPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-crt-dev_linux-64=13.0
  - cuda-cudart-dev_linux-64=13.0
  - cuda-nvrtc=13.0
  - cuda-version=13.0
  - libcudnn-dev=9.20.0.48
