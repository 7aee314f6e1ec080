"""Where model calls run: in ONNX Runtime or in PyTorch."""
