"""Python rules, as the Gazelle plugin of rules_python generates them."""
