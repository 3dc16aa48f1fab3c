"""Writes models from the hub as Core ML packages, with inputs and reference outputs to check them by."""
