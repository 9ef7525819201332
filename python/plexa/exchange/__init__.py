"""Nets from scikit-learn and PyTorch, and models for ONNX."""
