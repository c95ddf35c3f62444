"""Every feature, through each interface, beside its fastest peer or a floor. See docs/benchmarks.md."""
