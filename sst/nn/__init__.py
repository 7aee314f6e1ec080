"""Networks written once and run by ONNX Runtime or PyTorch, with their weights and adapters."""
