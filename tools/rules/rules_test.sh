#!/usr/bin/env bash
# `convcheck rules` as a user runs it. examples/stories has the other built-in rules.
set -uo pipefail

example=$PWD/examples/rule/fits_l1.c
include=$PWD/include
# shellcheck source=tools/cli/expect.sh
source tools/cli/expect.sh "$1"
has() { grep -qE -- "$2" out || fail "$1 was not found"; }

# The shipped Ascend rule, on the 910B and on a made-up chip of its family.
sed 's/"name": *"910b2"/"name": "made-up"/; s/524288/327680/' "$OLDPWD/simulator/npu/chips/910b2.json" >made-up.json
for chip in 910b2 made-up.json; do
  expect 1 '"rule":"ascend-dw-3d"' rules validate ascend-dw-3d --chip "$chip" --json
  unsound='"kind":"unsound","case":'
  has "$chip: the stride shortcut" "$unsound\"conv .* kernel=1 stride=2x1\".*L1 overflows"
  has "$chip: the transposed roles" "$unsound\"deconv .*L1 overflows.*with_dx = 0"
  has "$chip: the load3d range" "$unsound.*stride=(64x1|1x64)\".*load3d stride"
  has "$chip: the overflow" '"kind":"overflow"'
  expect 0 'nothing new is unsound' rules validate ascend-dw-3d-fixed --chip "$chip" --effort 0.5
done
has 'the chip' 'simulated made-up'
expect 1 'L1 overflows' rules validate ascend-dw-3d --effort 0.1 \
  --set 'op=conv dtype=f32 promoted=x kernel=3 stride=1 dilation=1 pad=1 pad_end=1'
expect 1 'L1 overflows' rules validate ascend-dw-3d-padding-only --effort 0.1 \
  --set 'op=conv stride=1..2 dilation=1 pad=0' --svg map.svg --x in_w=1..20000 --y kernel_h --html page.html
grep -q 'disagreement: unsound' map.svg || fail 'the picture marks nothing'
grep -q '<svg' page.html || fail 'the page lacks the picture'

expect 0 'route:     ' rules validate onednn-first-choice --backend onednn:isa=avx2 --effort 0.2
expect 0 global-pool-unfixed rules list
wide='conv dir=bwd_weights dtype=f16 n=1 c=16 k=16 in=3x5457 kernel=1 stride=2'
expect 0 '512 + 349248 = 349760 bytes of 524288' rules explain "$wide"
expect 0 '"route":"dw2d"' rules explain --json --rule ascend-dw-3d --set deterministic=0 "$wide"
expect 3 'No rule applies' rules explain 'dropout n=1 c=1 in=4 p=0.5'

# A user's own rule: as source, as an editor on Windows saves it, and as a library.
expect 1 'in=2x8185' rules validate "$example" --effort 0.2
{ printf '\xef\xbb\xbf#define FIXED\r\n' && sed 's/$/\r/' "$example"; } >fixed.c
expect 0 'nothing new is unsound' rules validate fixed.c --effort 0.2
expect 1 'overflow npu' rules validate fixed.c --set 'in_w=1..2^28' --effort 0.2
"$CONVCHECK_ENV/bin/x86_64-conda-linux-gnu-gcc" -shared -fPIC -I "$include" "$example" -o rule.so
expect 1 'overflow:  not checked' rules validate rule.so --effort 0.1
sed 's/"fits-l1"/"<b>\&"/' "$example" >markup.c
expect 1 unsound rules validate markup.c --effort 0.05 --html markup.html --svg markup.svg
grep -q '<b>' markup.html markup.svg && fail "a rule's name became markup"
sed 's/npu:kernel=dw3d/onednn:impl=nothing/; s/ chip=910b2//; s/p->l1_bytes/0/' "$example" >idle.c
expect 3 'nothing was checked' rules validate idle.c --effort 0.05

expect 2 'unknown rule' rules validate ascend
expect 2 'none.so: no such file' rules validate none.so
echo 'int x = ;' >broken.c
expect 2 'does not compile' rules validate broken.c
expect 2 'convcheck_get_rule' rules validate "$CONVCHECK_ENV/lib/libxxhash.so"
expect 2 'strid=2' rules validate global-pool --set strid=2
expect 2 '--effort 0' rules validate global-pool --effort 0
expect 2 '--timing needs' rules validate global-pool --timing
finish
