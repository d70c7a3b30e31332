"""The values that a network computes as PIMCOMP-NN compiled it, held against onnxruntime's."""
