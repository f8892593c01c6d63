#!/usr/bin/env bash
# `convcheck fuzz` as a Bazel test that honours shard_count: sharded_campaign.sh BINARY ARGUMENT...
# Each shard leaves its record among the test's outputs, for `convcheck merge`.
set -euo pipefail

[[ -z ${TEST_SHARD_STATUS_FILE:-} ]] || touch "$TEST_SHARD_STATUS_FILE"
exec "$1" fuzz --jobs 1 --shard "${TEST_SHARD_INDEX:-0}/${TEST_TOTAL_SHARDS:-1}" \
  --out "$TEST_UNDECLARED_OUTPUTS_DIR" "${@:2}"
