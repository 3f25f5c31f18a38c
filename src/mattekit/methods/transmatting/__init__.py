"""TransMatting (Cai et al.): the ONNX runner that users need and, apart, the torch network."""
