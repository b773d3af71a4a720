"""The twin of the network kernels."""
