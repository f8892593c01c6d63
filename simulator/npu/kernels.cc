#include "simulator/npu/kernels.h"

namespace convcheck::npu {
namespace {

// The vector cores' work after a weight gradient's barrier: pieces of dw, then blocks of db.
struct FinalSums {
  explicit FinalSums(const Job& job)
      : terms(job.allocation.slots[Slot::kTerms]),
        total(job.allocation.slots[Slot::kTotal]),
        dw_pieces(UsesWorkspace(job.plan) ? CeilDiv(job.work.weights.Bytes(), terms.bytes) : 0),
        db_blocks(job.work.bias ? GradientOf(job.work).format.Blocks() : 0) {}

  int64_t Units() const { return dw_pieces + db_blocks; }

  Reservation terms;
  Reservation total;
  int64_t dw_pieces;
  int64_t db_blocks;
};

// Adds the workspace's parts in ascending order, whichever core wrote each.
void EmitOrderedSum(const Job& job, const FinalSums& sums, int64_t piece, const Emit& emit) {
  const int64_t part_bytes = job.work.weights.Bytes();
  const DType dtype = job.work.weights.dtype;
  const Range bytes = Piece(piece, sums.terms.bytes, part_bytes);
  const Address first_part = job.GmAddress(std::nullopt) + bytes.begin;
  const VectorOperand total{sums.total.at.offset, kBlockBytes, dtype};
  emit(Copy{first_part, sums.total.at, bytes.Size()});
  for (int64_t part = 1; part < job.plan.split_k; ++part) {
    emit(Copy{first_part + part * part_bytes, sums.terms.at, bytes.Size()});
    emit(Vector{.op = VectorOp::kAdd,
                .repeats = bytes.Size() / kBlockBytes,
                .lanes = LanesOf(dtype),
                .to = total,
                .a = {sums.terms.at.offset, kBlockBytes, dtype},
                .b = total});
  }
  emit(Copy{sums.total.at, job.GmAddress(Role::kDw) + bytes.begin, bytes.Size()});
}

void EmitBiasGradient(const Job& job, const FinalSums& sums, int64_t block, const Emit& emit) {
  const ImageFormat& dy = GradientOf(job.work).format;
  const int64_t total_bytes = dy.lanes * kSumBytes;
  const int64_t run = sums.terms.bytes / kBlockBytes;
  const VectorOperand total{sums.total.at.offset, 0, SumTypeOf(dy.dtype)};
  emit(SetBytes{sums.total.at, total_bytes});
  for (int64_t plane = 0; plane < dy.n * dy.depth; ++plane) {
    const Address from =
        job.PlaneAddress(Role::kDy, plane / dy.depth, block * dy.lanes, plane % dy.depth);
    for (int64_t pixel = 0; pixel < dy.pixels; pixel += run) {
      const int64_t pixels = std::min(run, dy.pixels - pixel);
      emit(Copy{from + pixel * kBlockBytes, sums.terms.at, pixels * kBlockBytes});
      emit(Vector{.op = VectorOp::kAdd,
                  .repeats = pixels,
                  .lanes = dy.lanes,
                  .to = total,
                  .a = {sums.terms.at.offset, kBlockBytes, dy.dtype},
                  .b = total});
    }
  }
  emit(Copy{sums.total.at, job.GmAddress(Role::kDb) + block * total_bytes, total_bytes});
}

void EmitFinalSums(const Job& job, int64_t core, const Emit& emit) {
  const FinalSums sums(job);
  const Range units = Share(core, CoresPerPhase(job).back(), sums.Units());
  for (int64_t unit = units.begin; unit < units.end; ++unit) {
    if (unit < sums.dw_pieces) {
      EmitOrderedSum(job, sums, unit, emit);
    } else {
      EmitBiasGradient(job, sums, unit - sums.dw_pieces, emit);
    }
  }
}

template <typename Visitor>
void ForEachAllocation(const Job& job, int64_t phase, const Visitor& visit) {
  for (const Slot slot : AllValues<Slot>()) {
    if (IsAfterBarrier(slot) != (phase > 0)) continue;
    const Reservation& reservation = job.allocation.slots[slot];
    for (int64_t copy = 0; copy < reservation.copies; ++copy) {
      visit(Allocate{reservation.CopyAt(copy), reservation.bytes, Name(slot)});
    }
  }
}

}  // namespace

std::vector<int64_t> CoresPerPhase(const Job& job) {
  if (job.allocation.slots[Slot::kTerms].copies == 0) return {job.plan.cores};
  return {job.plan.cores, std::min(job.chip.vector_cores, FinalSums(job).Units())};
}

void EmitCore(const Job& job, int64_t phase, int64_t core, const Emit& emit) {
  ForEachAllocation(job, phase, emit);
  const Range units = Share(core, job.plan.cores, WorkUnits(job.work, job.plan));
  if (phase > 0) {
    EmitFinalSums(job, core, emit);
  } else if (IsPooling(job.work)) {
    EmitPooling(job, units, emit);
  } else if (job.work.pass == Pass::kWeightGradient) {
    EmitWeightGradient(job, units, emit);
  } else {
    EmitConvolution(job, units, emit);
  }
  ForEachAllocation(job, phase, [&](const Allocate& allocate) { emit(Release{allocate.at}); });
}

Program Compile(const Job& job) {
  Program program;
  for (const int64_t cores : CoresPerPhase(job)) {
    const int64_t phase = std::ssize(program.phases);
    program.phases.emplace_back();
    for (int64_t core = 0; core < cores; ++core) {
      CoreProgram& own = program.phases.back().emplace_back(CoreProgram{.core = core});
      EmitCore(job, phase, core,
               [&](const Instruction& next) { own.instructions.push_back(next); });
    }
  }
  return program;
}

}  // namespace convcheck::npu
