// A predicate that sends a weight gradient to the NPU's dw3d kernel if its input rows fit L1. It
// has a planted bug, which -DFIXED mends: a run of 16 outputs can cross from one row to the next.
//
//   ./convcheck rules validate examples/rule/fits_l1.c
#include "convcheck/rule.h"

static bool Takes(const convcheck_query* p) {
  int rows = p->h.kernel;
#ifdef FIXED
  rows += (p->w.out % 16 == 0 ? 0 : p->w.out > 16 ? 1 : 16) * p->h.stride;
#endif
  return 512 + rows * (int)p->w.in * 32 <= p->l1_bytes;
}

CONVCHECK_RULE("fits-l1", Takes, "npu:kernel=dw3d",
               "op=conv dir=bwd_weights dtype=f16 kernel=1..7 stride=1..4 in=1..20000 chip=910b2")
