"""Every check that needs no build, run over one index."""
