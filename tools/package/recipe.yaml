# The archive's content as a conda package. Build it with tools/package/conda.
package:
  name: convcheck
  version: 0.1.0

source:
  path: ../..

build:
  script:
    content: tools/package/stage "$PREFIX"
    env:
      CONVCHECK_CACHE: ${{ env.get("CONVCHECK_CACHE", default="") }}
      CONVCHECK_COMMIT: ${{ env.get("CONVCHECK_COMMIT", default="") }}
  # It brings its own libraries, which are already found relative to the binary.
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=2.34

tests:
  - script:
      - convcheck --version
      - convcheck fuzz --backend onednn:isa=avx2 --cases 200

about:
  summary: Checks convolution, pooling, LRN and dropout kernels against a reference
