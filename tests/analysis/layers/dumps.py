TWO_LAYERS = """
func.func @main(%x: memref<200xf32>, %w1: memref<200x40xf32>, %w2: memref<40x8xf32>) -> memref<8xf32> {
  %out = memref.alloc() : memref<8xf32>
  pim.core(%w1, %w2) {coreId = 0 : i32} {
    %a = memref.alloc() : memref<200xf32> loc("fc1")
    %0 = pim.memcp_hd(%a, %x) {deviceTargetOffset = 0 : i32, hostSourceOffset = 0 : i32, size = 800 : i32} : (memref<200xf32>, memref<200xf32>) -> memref<200xf32> loc("fc1")
    %b = memref.alloc() : memref<40xf32> loc("fc1")
    %1 = pim.vmm(%a, %b) {weightIndex = 0 : i32} : (memref<200xf32>, memref<40xf32>) -> memref<40xf32> loc("fc1")
    %c = memref.alloc() : memref<8xf32> loc("fc2")
    %2 = pim.vmm(%b, %c) {weightIndex = 1 : i32} : (memref<40xf32>, memref<8xf32>) -> memref<8xf32> loc("fc2")
    %3 = pim.memcp_dh(%out, %c) {deviceSourceOffset = 0 : i32, hostTargetOffset = 0 : i32, size = 32 : i32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
    pim.halt
  }
  return %out : memref<8xf32>
}
"""  # noqa: E501
