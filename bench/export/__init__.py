import scripts.export  # noqa: F401 - it quietens coremltools, so it must come first
