# Optional: ONNX's own library, with which `import` and `check` read a model.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - numpy=2.4
  - onnx=1.20.0
