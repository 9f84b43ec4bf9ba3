"""Edits Go source without a Go toolchain, leaving it as gofmt would."""
