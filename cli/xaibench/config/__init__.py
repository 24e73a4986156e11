"""Configs: YAML in, validated values out."""

from xaibench.config.loading import bundled_configs, load_config, load_configs, load_section
from xaibench.config.schema import Config

__all__ = ["Config", "bundled_configs", "load_config", "load_configs", "load_section"]
