"""Fleet benchmarks."""
