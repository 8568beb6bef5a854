"""The config schema, and its loading from YAML files and overrides."""
