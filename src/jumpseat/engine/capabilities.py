"""What this CPU and the native library support, for packages that may not import `native`."""

from jumpseat.engine.native import MAX_THREADS, available_kernels

__all__ = ["MAX_THREADS", "available_kernels"]
