"""The networks that mattekit runs: where they come from, and the one place that opens onnxruntime."""
