#!/usr/bin/env bash
# Five faults from real frameworks. Each is shown on the faulty variant, and is gone on the mended one.
#
#   examples/stories/stories.sh [STORY [BINARY]]      STORY is 1 to 5, or all
set -uo pipefail

convcheck=${2:-$(dirname "${BASH_SOURCE[0]}")/../../convcheck}
failures=0

# show CODE TEXT ARGUMENT...: runs convcheck, which must exit with CODE and print TEXT.
show() {
  local code=$1 text=$2 output status=0
  shift 2
  echo "\$ convcheck ${*@Q}"
  output=$("$convcheck" "$@" 2>&1) || status=$?
  echo "$output"
  [[ $status == "$code" && $output == *"$text"* ]] && return
  echo "NOT AS TOLD: exit code $status, expected $code and '$text'"
  failures=$((failures + 1))
}

# An axis of size 1 hides the layout (PyTorch with cuDNN).
story1() {
  local tensors='dir=bwd_weights x_layout=nchw y_layout=nhwc n=1 c=16 k=8 in=1 kernel=3 stride_h=2 pad=1'
  local conv='conv n=1 c=16 k=8 in=1x1 kernel=3 stride=2x1 pad=1 w_layout=nhwc'
  show 1 'x of shape 1x16x1x1 has strides 16x1x1x1' \
    rules validate cudnn-channels-last-unfixed --set "$tensors" --set 'w_layout=nhwc kernel=3 in_h=1..2 x_gaps=0'
  show 0 'nothing new is unsound' rules validate cudnn-channels-last
  show 0 '-> nhwc' rules explain --rule cudnn-channels-last "$conv"
  show 0 'f64 is never channels-last' rules explain --rule cudnn-channels-last "$conv dtype=f64"
}

# A fast path for global pooling is taken in spite of padding (Caffe2).
story2() {
  show 1 'unsound global_pool' rules validate global-pool-unfixed --effort 0.3
  show 0 'nothing new is unsound' rules validate global-pool --effort 0.3
}

# An opaque tensor must go to oneDNN, and prepacked weights must survive saving (PyTorch).
story3() {
  local usual='op=conv layout=any|nchw mkldnn=1 stride=1..3 pad=0..3 kernel=3..5 in=8..10 n=1..3 c=1..3 k=1..5 groups=1..2'
  show 1 'gets an opaque input' rules validate pytorch-cpu-conv-unfixed --set "$usual" --effort 0.3
  show 0 'nothing new is unsound' rules validate pytorch-cpu-conv --set "$usual" --effort 0.3
  show 0 inference check --backend onednn:isa=avx2 'conv layout=any n=2 c=6 k=10 in=9x8 kernel=3 groups=2'
}

# A depthwise kernel with many specialisations has limits, and loses precision (MegEngine).
story4() {
  local half='conv dir=bwd_data dtype=f16 n=1 c=2 k=4 groups=2 in=12x12 kernel=5'
  local large='dir=bwd_data dtype=f64 layout=nchw n=1 groups=1 stride=1 dilation=1 pad=0 kernel=3 in=3'
  show 1 'bytes of shared memory; the device has' rules validate depthwise-variant-unfixed --set "$large" --effort 0.1
  show 0 'nothing new is unsound' rules validate depthwise-variant --effort 0.3
  show 1 wrong_value check --backend simt:sums=storage,promise=f32 "$half"
  show 0 'Nothing new found' check --backend simt "$half"
}

# A routing rule predicts the size of a buffer (Ascend CANN).
story5() {
  show 1 'in=3x5457 kernel=1 stride=2x1' rules validate ascend-dw-3d
  show 0 'nothing new is unsound' rules validate ascend-dw-3d-fixed
}

case ${1:-all} in
  [1-5]) "story$1" ;;
  all) story1 && story2 && story3 && story4 && story5 ;;
  *) echo 'usage: stories.sh [1|2|3|4|5|all]' >&2 && exit 2 ;;
esac
exit $((failures > 0))
