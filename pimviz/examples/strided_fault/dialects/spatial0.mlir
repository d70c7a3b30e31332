// The same network before it is given cores and buffers. The weights are left out.
module {
  func.func @main_graph(%input: tensor<1x16x32xf32>) -> tensor<1x48xf32> {
    %w_patch = arith.constant dense_resource<__elided__> : tensor<72x16xf32>
    %w_gate = arith.constant dense_resource<__elided__> : tensor<32x3xf32>
    %w_down = arith.constant dense_resource<__elided__> : tensor<48x16xf32>
    %w_up = arith.constant dense_resource<__elided__> : tensor<16x48xf32>
    %window_bias = arith.constant dense_resource<__elided__> : tensor<1x6x12xf32>
    %head_bias = arith.constant dense_resource<__elided__> : tensor<1x16xf32>
    %window_0 = tensor.extract_slice %input[0, 0, 8] [1, 6, 12] [1, 1, 1] : tensor<1x16x32xf32> to tensor<1x6x12xf32>
    %features_0 = spat.compute[%w_patch] (%window_0, %window_bias) : [tensor<72x16xf32>] (tensor<1x6x12xf32>, tensor<1x6x12xf32>) -> tensor<1x16xf32> {
    ^bb0(%window: tensor<1x6x12xf32>, %bias: tensor<1x6x12xf32>):
      %0 = arith.addf %window, %bias : tensor<1x6x12xf32>
      %1 = tensor.collapse_shape %0 [[0], [1, 2]] : tensor<1x6x12xf32> into tensor<1x72xf32>
      %2 = spat.vmm %1 {weightIndex = 0 : i32} : tensor<1x72xf32> -> tensor<1x16xf32>
      %3 = math.tanh %2 : tensor<1x16xf32>
      spat.yield %3 : tensor<1x16xf32>
    }
    %window_1 = tensor.extract_slice %input[0, 4, 8] [1, 6, 12] [1, 1, 1] : tensor<1x16x32xf32> to tensor<1x6x12xf32>
    %features_1 = spat.compute[%w_patch] (%window_1, %window_bias) : [tensor<72x16xf32>] (tensor<1x6x12xf32>, tensor<1x6x12xf32>) -> tensor<1x16xf32> {
    ^bb0(%window: tensor<1x6x12xf32>, %bias: tensor<1x6x12xf32>):
      %0 = arith.addf %window, %bias : tensor<1x6x12xf32>
      %1 = tensor.collapse_shape %0 [[0], [1, 2]] : tensor<1x6x12xf32> into tensor<1x72xf32>
      %2 = spat.vmm %1 {weightIndex = 0 : i32} : tensor<1x72xf32> -> tensor<1x16xf32>
      %3 = math.tanh %2 : tensor<1x16xf32>
      spat.yield %3 : tensor<1x16xf32>
    }
    %window_2 = tensor.extract_slice %input[0, 8, 8] [1, 6, 12] [1, 1, 1] : tensor<1x16x32xf32> to tensor<1x6x12xf32>
    %features_2 = spat.compute[%w_patch] (%window_2, %window_bias) : [tensor<72x16xf32>] (tensor<1x6x12xf32>, tensor<1x6x12xf32>) -> tensor<1x16xf32> {
    ^bb0(%window: tensor<1x6x12xf32>, %bias: tensor<1x6x12xf32>):
      %0 = arith.addf %window, %bias : tensor<1x6x12xf32>
      %1 = tensor.collapse_shape %0 [[0], [1, 2]] : tensor<1x6x12xf32> into tensor<1x72xf32>
      %2 = spat.vmm %1 {weightIndex = 0 : i32} : tensor<1x72xf32> -> tensor<1x16xf32>
      %3 = math.tanh %2 : tensor<1x16xf32>
      spat.yield %3 : tensor<1x16xf32>
    }
    %gates = spat.compute[%w_gate] (%input) : [tensor<32x3xf32>] (tensor<1x16x32xf32>) -> tensor<1x48xf32> {
    ^bb0(%map: tensor<1x16x32xf32>):
      %0 = spat.relu %map : tensor<1x16x32xf32> -> tensor<1x16x32xf32>
      %1 = spat.vmm %0 {weightIndex = 0 : i32} : tensor<1x16x32xf32> -> tensor<1x16x3xf32>
      %2 = spat.transpose %1 {permutation = [0, 2, 1]} : tensor<1x16x3xf32> -> tensor<1x3x16xf32>
      %3 = tensor.collapse_shape %2 [[0], [1, 2]] : tensor<1x3x16xf32> into tensor<1x48xf32>
      %4 = spat.sigmoid %3 : tensor<1x48xf32> -> tensor<1x48xf32>
      spat.yield %4 : tensor<1x48xf32>
    }
    %output = spat.compute[%w_down, %w_up] (%features_0, %features_1, %features_2, %gates, %head_bias) : [tensor<48x16xf32>, tensor<16x48xf32>] (tensor<1x16xf32>, tensor<1x16xf32>, tensor<1x16xf32>, tensor<1x48xf32>, tensor<1x16xf32>) -> tensor<1x48xf32> {
    ^bb0(%a: tensor<1x16xf32>, %b: tensor<1x16xf32>, %c: tensor<1x16xf32>, %gate: tensor<1x48xf32>, %bias: tensor<1x16xf32>):
      %0 = tensor.concat dim(1) %a, %b, %c : (tensor<1x16xf32>, tensor<1x16xf32>, tensor<1x16xf32>) -> tensor<1x48xf32>
      %skip = arith.mulf %0, %gate : tensor<1x48xf32>
      %1 = spat.vmm %skip {weightIndex = 0 : i32} : tensor<1x48xf32> -> tensor<1x16xf32>
      %2 = arith.addf %1, %bias : tensor<1x16xf32>
      %3 = spat.relu %2 : tensor<1x16xf32> -> tensor<1x16xf32>
      %4 = spat.vmm %3 {weightIndex = 1 : i32} : tensor<1x16xf32> -> tensor<1x48xf32>
      %5 = math.tanh %4 : tensor<1x48xf32>
      %6 = arith.addf %5, %skip : tensor<1x48xf32>
      spat.yield %6 : tensor<1x48xf32>
    }
    return %output : tensor<1x48xf32>
  }
}
