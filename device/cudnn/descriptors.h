// A case as descriptors of cuDNN's legacy API. None of this needs a GPU.
#pragma once

#include "core/case.h"
#include "core/tensor.h"
#include "device/cudnn/library.h"

namespace convcheck::cudnn {

using TensorDescriptor = gpu::Owned<cudnnTensorDescriptor_t>;
using FilterDescriptor = gpu::Owned<cudnnFilterDescriptor_t>;
using ConvolutionDescriptor = gpu::Owned<cudnnConvolutionDescriptor_t>;
using PoolingDescriptor = gpu::Owned<cudnnPoolingDescriptor_t>;
using LrnDescriptor = gpu::Owned<cudnnLRNDescriptor_t>;

// These throw Unsupported for what a descriptor cannot say.
TensorDescriptor DescribeTensor(const Library& library, const Case& problem, Role role);
FilterDescriptor DescribeFilter(const Library& library, const Case& problem);
ConvolutionDescriptor DescribeConvolution(const Library& library, const Case& problem);
PoolingDescriptor DescribePooling(const Library& library, const Case& problem,
                                  cudnnPoolingMode_t mode, cudnnNanPropagation_t nan);
LrnDescriptor DescribeLrn(const Library& library, const Case& problem);

// Tensor cores for f16 and bf16, and for f32 only if the case permits TF32.
cudnnMathType_t MathType(const Case& problem);

}  // namespace convcheck::cudnn
