#!/usr/bin/env bash
# For tests of the real binary: `source tools/cli/expect.sh BINARY` moves to a scratch folder.

convcheck=$PWD/$1
cd "$TEST_TMPDIR" || exit 1
failures=0

fail() {
  echo "FAILED: $*"
  failures=$((failures + 1))
}

# expect CODE TEXT ARGUMENT...: the command exits with CODE and prints TEXT.
expect() {
  local code=$1 text=$2 status=0
  shift 2
  "$convcheck" "$@" >out 2>err || status=$?
  [[ $status == "$code" ]] && grep -qF -- "$text" out err && return
  fail "convcheck $* gave $status, expected $code and '$text'"
  cat out err
}

finish() { exit $((failures > 0)); }
