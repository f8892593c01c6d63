#!/usr/bin/env bash
# Records golden/corpus anew from its cases.txt: tools/bazel run //tools/golden:update_corpus
set -euo pipefail

corpus=${BUILD_WORKSPACE_DIRECTORY:?run this with bazel run}/golden/corpus
exec "$1" golden record --backend reference --store "$corpus" --file "$corpus/cases.txt" \
  --max-values 2048 --prune
