"""Fitted stages to an ONNX graph."""
