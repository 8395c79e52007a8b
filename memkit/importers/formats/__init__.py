"""One module for each format. Each has a `FORMAT`, which `detecting` lists."""
