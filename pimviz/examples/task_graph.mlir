// A small Inception network, cut into crossbar tiles. Made for pimviz; it is not Raptor's output.
module {
  func.func @main_graph(%image: tensor<16x256xf32>) -> (tensor<16x10xf32>, tensor<16x10xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %pixels = arith.constant 16 : index
    %stem_x0 = tensor.extract_slice %image[0, 0] [16, 64] [1, 1] : tensor<16x256xf32> to tensor<16x64xf32>
    %stem_0_w = arith.constant dense_resource<__elided__> : tensor<64x48xf32>
    %stem_0 = spat.compute[%stem_0_w] (%stem_x0) : [tensor<64x48xf32>] (tensor<16x64xf32>) -> tensor<16x48xf32> {
    ^bb0(%in0: tensor<16x64xf32>):
      %empty = tensor.empty() : tensor<16x48xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x48xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 64] [1, 1] : tensor<16x64xf32> to tensor<1x64xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x64xf32> -> tensor<1x48xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 48] [1, 1] : tensor<1x48xf32> into tensor<16x48xf32>
        scf.yield %next : tensor<16x48xf32>
      }
      spat.yield %out : tensor<16x48xf32>
    }
    %stem_x1 = tensor.extract_slice %image[0, 64] [16, 64] [1, 1] : tensor<16x256xf32> to tensor<16x64xf32>
    %stem_1_w = arith.constant dense_resource<__elided__> : tensor<64x48xf32>
    %stem_1 = spat.compute[%stem_1_w] (%stem_x1) : [tensor<64x48xf32>] (tensor<16x64xf32>) -> tensor<16x48xf32> {
    ^bb0(%in0: tensor<16x64xf32>):
      %empty = tensor.empty() : tensor<16x48xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x48xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 64] [1, 1] : tensor<16x64xf32> to tensor<1x64xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x64xf32> -> tensor<1x48xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 48] [1, 1] : tensor<1x48xf32> into tensor<16x48xf32>
        scf.yield %next : tensor<16x48xf32>
      }
      spat.yield %out : tensor<16x48xf32>
    }
    %stem_x2 = tensor.extract_slice %image[0, 128] [16, 64] [1, 1] : tensor<16x256xf32> to tensor<16x64xf32>
    %stem_2_w = arith.constant dense_resource<__elided__> : tensor<64x48xf32>
    %stem_2 = spat.compute[%stem_2_w] (%stem_x2) : [tensor<64x48xf32>] (tensor<16x64xf32>) -> tensor<16x48xf32> {
    ^bb0(%in0: tensor<16x64xf32>):
      %empty = tensor.empty() : tensor<16x48xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x48xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 64] [1, 1] : tensor<16x64xf32> to tensor<1x64xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x64xf32> -> tensor<1x48xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 48] [1, 1] : tensor<1x48xf32> into tensor<16x48xf32>
        scf.yield %next : tensor<16x48xf32>
      }
      spat.yield %out : tensor<16x48xf32>
    }
    %stem_x3 = tensor.extract_slice %image[0, 192] [16, 64] [1, 1] : tensor<16x256xf32> to tensor<16x64xf32>
    %stem_3_w = arith.constant dense_resource<__elided__> : tensor<64x48xf32>
    %stem_3 = spat.compute[%stem_3_w] (%stem_x3) : [tensor<64x48xf32>] (tensor<16x64xf32>) -> tensor<16x48xf32> {
    ^bb0(%in0: tensor<16x64xf32>):
      %empty = tensor.empty() : tensor<16x48xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x48xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 64] [1, 1] : tensor<16x64xf32> to tensor<1x64xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x64xf32> -> tensor<1x48xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 48] [1, 1] : tensor<1x48xf32> into tensor<16x48xf32>
        scf.yield %next : tensor<16x48xf32>
      }
      spat.yield %out : tensor<16x48xf32>
    }
    %stem = spat.compute[] (%stem_0, %stem_1, %stem_2, %stem_3) : [] (tensor<16x48xf32>, tensor<16x48xf32>, tensor<16x48xf32>, tensor<16x48xf32>) -> tensor<16x48xf32> {
    ^bb0(%in0: tensor<16x48xf32>, %in1: tensor<16x48xf32>, %in2: tensor<16x48xf32>, %in3: tensor<16x48xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x48xf32>, tensor<16x48xf32>) -> tensor<16x48xf32>
      %sum2 = spat.vadd %sum1, %in2 : (tensor<16x48xf32>, tensor<16x48xf32>) -> tensor<16x48xf32>
      %sum3 = spat.vadd %sum2, %in3 : (tensor<16x48xf32>, tensor<16x48xf32>) -> tensor<16x48xf32>
      %out = spat.relu %sum3 : tensor<16x48xf32> -> tensor<16x48xf32>
      spat.yield %out : tensor<16x48xf32>
    }
    %a_deep1_x0 = tensor.extract_slice %stem[0, 0] [16, 24] [1, 1] : tensor<16x48xf32> to tensor<16x24xf32>
    %a_deep1_0_w = arith.constant dense_resource<__elided__> : tensor<24x16xf32>
    %a_deep1_0 = spat.compute[%a_deep1_0_w] (%a_deep1_x0) : [tensor<24x16xf32>] (tensor<16x24xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %a_deep1_x1 = tensor.extract_slice %stem[0, 24] [16, 24] [1, 1] : tensor<16x48xf32> to tensor<16x24xf32>
    %a_deep1_1_w = arith.constant dense_resource<__elided__> : tensor<24x16xf32>
    %a_deep1_1 = spat.compute[%a_deep1_1_w] (%a_deep1_x1) : [tensor<24x16xf32>] (tensor<16x24xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %a_deep1 = spat.compute[] (%a_deep1_0, %a_deep1_1) : [] (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x16xf32>, %in1: tensor<16x16xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
      %out = spat.relu %sum1 : tensor<16x16xf32> -> tensor<16x16xf32>
      spat.yield %out : tensor<16x16xf32>
    }
    %a_point_w = arith.constant dense_resource<__elided__> : tensor<48x16xf32>
    %a_point = spat.compute[%a_point_w] (%stem) : [tensor<48x16xf32>] (tensor<16x48xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x48xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 48] [1, 1] : tensor<16x48xf32> to tensor<1x48xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x48xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %a_wide_x0 = tensor.extract_slice %stem[0, 0] [16, 16] [1, 1] : tensor<16x48xf32> to tensor<16x16xf32>
    %a_wide_0_w = arith.constant dense_resource<__elided__> : tensor<16x32xf32>
    %a_wide_0 = spat.compute[%a_wide_0_w] (%a_wide_x0) : [tensor<16x32xf32>] (tensor<16x16xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x16xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 16] [1, 1] : tensor<16x16xf32> to tensor<1x16xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x16xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %a_wide_x1 = tensor.extract_slice %stem[0, 16] [16, 16] [1, 1] : tensor<16x48xf32> to tensor<16x16xf32>
    %a_wide_1_w = arith.constant dense_resource<__elided__> : tensor<16x32xf32>
    %a_wide_1 = spat.compute[%a_wide_1_w] (%a_wide_x1) : [tensor<16x32xf32>] (tensor<16x16xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x16xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 16] [1, 1] : tensor<16x16xf32> to tensor<1x16xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x16xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %a_wide_x2 = tensor.extract_slice %stem[0, 32] [16, 16] [1, 1] : tensor<16x48xf32> to tensor<16x16xf32>
    %a_wide_2_w = arith.constant dense_resource<__elided__> : tensor<16x32xf32>
    %a_wide_2 = spat.compute[%a_wide_2_w] (%a_wide_x2) : [tensor<16x32xf32>] (tensor<16x16xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x16xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 16] [1, 1] : tensor<16x16xf32> to tensor<1x16xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x16xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %a_wide = spat.compute[] (%a_wide_0, %a_wide_1, %a_wide_2) : [] (tensor<16x32xf32>, tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x32xf32>, %in1: tensor<16x32xf32>, %in2: tensor<16x32xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32>
      %sum2 = spat.vadd %sum1, %in2 : (tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32>
      %out = spat.relu %sum2 : tensor<16x32xf32> -> tensor<16x32xf32>
      spat.yield %out : tensor<16x32xf32>
    }
    %a_deep2_x0 = tensor.extract_slice %a_deep1[0, 0] [16, 8] [1, 1] : tensor<16x16xf32> to tensor<16x8xf32>
    %a_deep2_0_w = arith.constant dense_resource<__elided__> : tensor<8x24xf32>
    %a_deep2_0 = spat.compute[%a_deep2_0_w] (%a_deep2_x0) : [tensor<8x24xf32>] (tensor<16x8xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x8xf32>):
      %empty = tensor.empty() : tensor<16x24xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x24xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 8] [1, 1] : tensor<16x8xf32> to tensor<1x8xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x8xf32> -> tensor<1x24xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 24] [1, 1] : tensor<1x24xf32> into tensor<16x24xf32>
        scf.yield %next : tensor<16x24xf32>
      }
      spat.yield %out : tensor<16x24xf32>
    }
    %a_deep2_x1 = tensor.extract_slice %a_deep1[0, 8] [16, 8] [1, 1] : tensor<16x16xf32> to tensor<16x8xf32>
    %a_deep2_1_w = arith.constant dense_resource<__elided__> : tensor<8x24xf32>
    %a_deep2_1 = spat.compute[%a_deep2_1_w] (%a_deep2_x1) : [tensor<8x24xf32>] (tensor<16x8xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x8xf32>):
      %empty = tensor.empty() : tensor<16x24xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x24xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 8] [1, 1] : tensor<16x8xf32> to tensor<1x8xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x8xf32> -> tensor<1x24xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 24] [1, 1] : tensor<1x24xf32> into tensor<16x24xf32>
        scf.yield %next : tensor<16x24xf32>
      }
      spat.yield %out : tensor<16x24xf32>
    }
    %a_deep2 = spat.compute[] (%a_deep2_0, %a_deep2_1) : [] (tensor<16x24xf32>, tensor<16x24xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x24xf32>, %in1: tensor<16x24xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x24xf32>, tensor<16x24xf32>) -> tensor<16x24xf32>
      %out = spat.relu %sum1 : tensor<16x24xf32> -> tensor<16x24xf32>
      spat.yield %out : tensor<16x24xf32>
    }
    %a = spat.compute[] (%a_point, %a_wide, %a_deep2) : [] (tensor<16x16xf32>, tensor<16x32xf32>, tensor<16x24xf32>) -> tensor<16x72xf32> {
    ^bb0(%in0: tensor<16x16xf32>, %in1: tensor<16x32xf32>, %in2: tensor<16x24xf32>):
      %out = tensor.concat dim(1) %in0, %in1, %in2 : (tensor<16x16xf32>, tensor<16x32xf32>, tensor<16x24xf32>) -> tensor<16x72xf32>
      spat.yield %out : tensor<16x72xf32>
    }
    %b_deep1_x0 = tensor.extract_slice %a[0, 0] [16, 36] [1, 1] : tensor<16x72xf32> to tensor<16x36xf32>
    %b_deep1_0_w = arith.constant dense_resource<__elided__> : tensor<36x16xf32>
    %b_deep1_0 = spat.compute[%b_deep1_0_w] (%b_deep1_x0) : [tensor<36x16xf32>] (tensor<16x36xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x36xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 36] [1, 1] : tensor<16x36xf32> to tensor<1x36xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x36xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %b_deep1_x1 = tensor.extract_slice %a[0, 36] [16, 36] [1, 1] : tensor<16x72xf32> to tensor<16x36xf32>
    %b_deep1_1_w = arith.constant dense_resource<__elided__> : tensor<36x16xf32>
    %b_deep1_1 = spat.compute[%b_deep1_1_w] (%b_deep1_x1) : [tensor<36x16xf32>] (tensor<16x36xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x36xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 36] [1, 1] : tensor<16x36xf32> to tensor<1x36xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x36xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %b_deep1 = spat.compute[] (%b_deep1_0, %b_deep1_1) : [] (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x16xf32>, %in1: tensor<16x16xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x16xf32>, tensor<16x16xf32>) -> tensor<16x16xf32>
      %out = spat.relu %sum1 : tensor<16x16xf32> -> tensor<16x16xf32>
      spat.yield %out : tensor<16x16xf32>
    }
    %b_point_w = arith.constant dense_resource<__elided__> : tensor<72x16xf32>
    %b_point = spat.compute[%b_point_w] (%a) : [tensor<72x16xf32>] (tensor<16x72xf32>) -> tensor<16x16xf32> {
    ^bb0(%in0: tensor<16x72xf32>):
      %empty = tensor.empty() : tensor<16x16xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x16xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 72] [1, 1] : tensor<16x72xf32> to tensor<1x72xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x72xf32> -> tensor<1x16xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 16] [1, 1] : tensor<1x16xf32> into tensor<16x16xf32>
        scf.yield %next : tensor<16x16xf32>
      }
      spat.yield %out : tensor<16x16xf32>
    }
    %b_wide_x0 = tensor.extract_slice %a[0, 0] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %b_wide_0_w = arith.constant dense_resource<__elided__> : tensor<24x32xf32>
    %b_wide_0 = spat.compute[%b_wide_0_w] (%b_wide_x0) : [tensor<24x32xf32>] (tensor<16x24xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %b_wide_x1 = tensor.extract_slice %a[0, 24] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %b_wide_1_w = arith.constant dense_resource<__elided__> : tensor<24x32xf32>
    %b_wide_1 = spat.compute[%b_wide_1_w] (%b_wide_x1) : [tensor<24x32xf32>] (tensor<16x24xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %b_wide_x2 = tensor.extract_slice %a[0, 48] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %b_wide_2_w = arith.constant dense_resource<__elided__> : tensor<24x32xf32>
    %b_wide_2 = spat.compute[%b_wide_2_w] (%b_wide_x2) : [tensor<24x32xf32>] (tensor<16x24xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x32xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x32xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x32xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 32] [1, 1] : tensor<1x32xf32> into tensor<16x32xf32>
        scf.yield %next : tensor<16x32xf32>
      }
      spat.yield %out : tensor<16x32xf32>
    }
    %b_wide = spat.compute[] (%b_wide_0, %b_wide_1, %b_wide_2) : [] (tensor<16x32xf32>, tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32> {
    ^bb0(%in0: tensor<16x32xf32>, %in1: tensor<16x32xf32>, %in2: tensor<16x32xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32>
      %sum2 = spat.vadd %sum1, %in2 : (tensor<16x32xf32>, tensor<16x32xf32>) -> tensor<16x32xf32>
      %out = spat.relu %sum2 : tensor<16x32xf32> -> tensor<16x32xf32>
      spat.yield %out : tensor<16x32xf32>
    }
    %b_deep2_x0 = tensor.extract_slice %b_deep1[0, 0] [16, 8] [1, 1] : tensor<16x16xf32> to tensor<16x8xf32>
    %b_deep2_0_w = arith.constant dense_resource<__elided__> : tensor<8x24xf32>
    %b_deep2_0 = spat.compute[%b_deep2_0_w] (%b_deep2_x0) : [tensor<8x24xf32>] (tensor<16x8xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x8xf32>):
      %empty = tensor.empty() : tensor<16x24xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x24xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 8] [1, 1] : tensor<16x8xf32> to tensor<1x8xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x8xf32> -> tensor<1x24xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 24] [1, 1] : tensor<1x24xf32> into tensor<16x24xf32>
        scf.yield %next : tensor<16x24xf32>
      }
      spat.yield %out : tensor<16x24xf32>
    }
    %b_deep2_x1 = tensor.extract_slice %b_deep1[0, 8] [16, 8] [1, 1] : tensor<16x16xf32> to tensor<16x8xf32>
    %b_deep2_1_w = arith.constant dense_resource<__elided__> : tensor<8x24xf32>
    %b_deep2_1 = spat.compute[%b_deep2_1_w] (%b_deep2_x1) : [tensor<8x24xf32>] (tensor<16x8xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x8xf32>):
      %empty = tensor.empty() : tensor<16x24xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x24xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 8] [1, 1] : tensor<16x8xf32> to tensor<1x8xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x8xf32> -> tensor<1x24xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 24] [1, 1] : tensor<1x24xf32> into tensor<16x24xf32>
        scf.yield %next : tensor<16x24xf32>
      }
      spat.yield %out : tensor<16x24xf32>
    }
    %b_deep2 = spat.compute[] (%b_deep2_0, %b_deep2_1) : [] (tensor<16x24xf32>, tensor<16x24xf32>) -> tensor<16x24xf32> {
    ^bb0(%in0: tensor<16x24xf32>, %in1: tensor<16x24xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x24xf32>, tensor<16x24xf32>) -> tensor<16x24xf32>
      %out = spat.relu %sum1 : tensor<16x24xf32> -> tensor<16x24xf32>
      spat.yield %out : tensor<16x24xf32>
    }
    %b = spat.compute[] (%b_point, %b_wide, %b_deep2) : [] (tensor<16x16xf32>, tensor<16x32xf32>, tensor<16x24xf32>) -> tensor<16x72xf32> {
    ^bb0(%in0: tensor<16x16xf32>, %in1: tensor<16x32xf32>, %in2: tensor<16x24xf32>):
      %out = tensor.concat dim(1) %in0, %in1, %in2 : (tensor<16x16xf32>, tensor<16x32xf32>, tensor<16x24xf32>) -> tensor<16x72xf32>
      spat.yield %out : tensor<16x72xf32>
    }
    // This concat is outside any compute op, so Raptor's rule sees no edge into %aux.
    %taps = tensor.concat dim(1) %a_point, %a_wide : (tensor<16x16xf32>, tensor<16x32xf32>) -> tensor<16x48xf32>
    %head_x0 = tensor.extract_slice %b[0, 0] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %head_0_w = arith.constant dense_resource<__elided__> : tensor<24x10xf32>
    %head_0 = spat.compute[%head_0_w] (%head_x0) : [tensor<24x10xf32>] (tensor<16x24xf32>) -> tensor<16x10xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x10xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x10xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x10xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 10] [1, 1] : tensor<1x10xf32> into tensor<16x10xf32>
        scf.yield %next : tensor<16x10xf32>
      }
      spat.yield %out : tensor<16x10xf32>
    }
    %head_x1 = tensor.extract_slice %b[0, 24] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %head_1_w = arith.constant dense_resource<__elided__> : tensor<24x10xf32>
    %head_1 = spat.compute[%head_1_w] (%head_x1) : [tensor<24x10xf32>] (tensor<16x24xf32>) -> tensor<16x10xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x10xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x10xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x10xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 10] [1, 1] : tensor<1x10xf32> into tensor<16x10xf32>
        scf.yield %next : tensor<16x10xf32>
      }
      spat.yield %out : tensor<16x10xf32>
    }
    %head_x2 = tensor.extract_slice %b[0, 48] [16, 24] [1, 1] : tensor<16x72xf32> to tensor<16x24xf32>
    %head_2_w = arith.constant dense_resource<__elided__> : tensor<24x10xf32>
    %head_2 = spat.compute[%head_2_w] (%head_x2) : [tensor<24x10xf32>] (tensor<16x24xf32>) -> tensor<16x10xf32> {
    ^bb0(%in0: tensor<16x24xf32>):
      %empty = tensor.empty() : tensor<16x10xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x10xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 24] [1, 1] : tensor<16x24xf32> to tensor<1x24xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x24xf32> -> tensor<1x10xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 10] [1, 1] : tensor<1x10xf32> into tensor<16x10xf32>
        scf.yield %next : tensor<16x10xf32>
      }
      spat.yield %out : tensor<16x10xf32>
    }
    %head = spat.compute[] (%head_0, %head_1, %head_2) : [] (tensor<16x10xf32>, tensor<16x10xf32>, tensor<16x10xf32>) -> tensor<16x10xf32> {
    ^bb0(%in0: tensor<16x10xf32>, %in1: tensor<16x10xf32>, %in2: tensor<16x10xf32>):
      %sum1 = spat.vadd %in0, %in1 : (tensor<16x10xf32>, tensor<16x10xf32>) -> tensor<16x10xf32>
      %sum2 = spat.vadd %sum1, %in2 : (tensor<16x10xf32>, tensor<16x10xf32>) -> tensor<16x10xf32>
      %out = spat.relu %sum2 : tensor<16x10xf32> -> tensor<16x10xf32>
      spat.yield %out : tensor<16x10xf32>
    }
    %aux_w = arith.constant dense_resource<__elided__> : tensor<48x10xf32>
    %aux = spat.compute[%aux_w] (%taps) : [tensor<48x10xf32>] (tensor<16x48xf32>) -> tensor<16x10xf32> {
    ^bb0(%in0: tensor<16x48xf32>):
      %empty = tensor.empty() : tensor<16x10xf32>
      %out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> (tensor<16x10xf32>) {
        %x = tensor.extract_slice %in0[%p, 0] [1, 48] [1, 1] : tensor<16x48xf32> to tensor<1x48xf32>
        %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<1x48xf32> -> tensor<1x10xf32>
        %next = tensor.insert_slice %y into %acc[%p, 0] [1, 10] [1, 1] : tensor<1x10xf32> into tensor<16x10xf32>
        scf.yield %next : tensor<16x10xf32>
      }
      spat.yield %out : tensor<16x10xf32>
    }
    return %head, %aux : tensor<16x10xf32>, tensor<16x10xf32>
  }
}
