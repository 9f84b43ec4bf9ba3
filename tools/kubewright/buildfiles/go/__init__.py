"""Rules for Go packages, as Gazelle generates them."""
