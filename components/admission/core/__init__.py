"""The webhook's decisions, with no network and no clock."""
