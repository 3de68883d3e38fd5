"""Generates, builds and launches Ascend C kernels, on a device or under the vendor's simulator."""
