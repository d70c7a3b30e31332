"""A run by layer of the network, and the crossbars that hold each layer's weights."""
