"""Engine benchmarks."""
