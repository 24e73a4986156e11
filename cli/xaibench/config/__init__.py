"""Configs: YAML in, validated values out."""
