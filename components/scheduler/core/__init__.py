"""The scheduler's decisions, with no network and no clock."""
