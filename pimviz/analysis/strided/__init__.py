"""Where the elements of one strided view lie in its buffer, and where the chip looks for them."""
