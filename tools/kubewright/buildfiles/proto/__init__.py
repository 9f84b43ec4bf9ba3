"""proto_library rules, as Gazelle generates them."""
