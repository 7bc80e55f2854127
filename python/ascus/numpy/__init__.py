"""NumPy's functions on tensors, with Float32 and Int32 as the default dtypes."""
