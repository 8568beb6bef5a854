"""From text to entities: model directories, backends, windows, batching and decoding."""
