"""Voice benchmarks."""
