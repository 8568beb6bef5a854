"""File access: text decoding, atomic writes, command outputs, checksums and downloads."""
