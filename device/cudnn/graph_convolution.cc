// Convolution through the graph API: one routine for each engine.

#include <fmt/format.h>

#include "device/cudnn/engines.h"
#include "device/cudnn/routines.h"
#include "device/gpu/library_problem.h"

namespace convcheck::cudnn {
namespace {

void Execute(const Context& context, const gpu::ConvolutionRoles& roles,
             const GraphDescriptor& plan, gpu::DeviceBuffers& buffers) {
  Dims ids;
  std::vector<void*> addresses;
  for (const Role role : {roles.image, roles.filter, roles.features}) {
    ids.push_back(UniqueId(role));
    addresses.push_back(buffers.Tensor(role).data);
  }
  void* workspace =
      gpu::AllocateWorkspace(plan.Integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE), buffers);
  GraphDescriptor pack(context.library, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
  pack.Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .Set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(addresses),
           static_cast<const void*>(addresses.data()))
      .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1,
           static_cast<const void*>(&workspace))
      .Finalize();
  buffers.Compute(
      [&] { context.library.cudnnBackendExecute(context.handle, plan.Get(), pack.Get()); });
}

}  // namespace

gpu::Routines GraphConvolutions(const Context& context, const Case& problem,
                                bool run_time_compilation) {
  const Target target{.context = context};
  const gpu::ConvolutionRoles roles = gpu::ConvolutionRolesOf(problem);
  gpu::Routines routines;
  for (const Engine& engine : EnginesFor(target, problem)) {
    if (engine.compiles_at_run_time && !run_time_compilation) continue;
    // Made by the first run and kept for the rest.
    const auto plan = std::make_shared<std::optional<GraphDescriptor>>();
    routines.push_back({.name = fmt::format("graph:{}:eng{}", Name(roles.dir), engine.index),
                        .numerics = NumericsOf(problem, engine.notes),
                        .run = [target, roles, engine, plan](gpu::DeviceBuffers& buffers) {
                          if (!*plan) *plan = PlanFor(target, engine);
                          Execute(target.context, roles, **plan, buffers);
                        }});
  }
  if (routines.empty()) throw Unsupported("no engine accepts the case");
  return routines;
}

}  // namespace convcheck::cudnn
