"""GitHub, through PyGithub. Start at `repository.connect`; only `site` and `errors` are quick to import."""
