"""One module a file format: bytes or a path in, a `SourceTable` out."""
