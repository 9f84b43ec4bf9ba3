"""The submit queue: plans batches, has them tested, blames what fails and lands what passes."""
