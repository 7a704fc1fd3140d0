// Keeps the layer buildable until it has sources.
