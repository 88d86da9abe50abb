"""The model file. docs/model-file.md describes the format."""

from naivete.io.modelfile.container import FORMAT_VERSION, read_model, write_model

__all__ = ["FORMAT_VERSION", "read_model", "write_model"]
