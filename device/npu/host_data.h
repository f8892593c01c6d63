// A case's tensors in plain host memory, for running the simulator without a worker process.
#pragma once

#include <map>
#include <vector>

#include "core/tensor.h"
#include "simulator/npu/simulate.h"

namespace convcheck {

class HostData {
 public:
  // `inputs` holds the case's InputRoles.
  HostData(const Case& problem, const Tensors& inputs) : outputs_(OutputRoles(problem)) {
    for (const auto& [role, values] : inputs) Store(values, Add(problem, role));
    for (const Role role : outputs_) Add(problem, role);
  }

  HostData(const HostData&) = delete;
  HostData& operator=(const HostData&) = delete;

  const npu::HostTensors& Views() const { return views_; }

  Tensors Outputs() const {
    Tensors outputs;
    for (const Role role : outputs_) outputs[role] = Load(views_.at(role));
    return outputs;
  }

 private:
  const TensorView& Add(const Case& problem, Role role) {
    const TensorSpec spec = SpecOf(problem, role);
    bytes_[role].resize(SpanInBytes(spec));
    return views_[role] = {spec, bytes_[role].data()};
  }

  std::vector<Role> outputs_;
  std::map<Role, std::vector<std::byte>> bytes_;
  npu::HostTensors views_;
};

}  // namespace convcheck
