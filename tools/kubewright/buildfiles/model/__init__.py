"""What the generator and its languages share: rules, BUILD files, scopes, merging and the table of imports."""
