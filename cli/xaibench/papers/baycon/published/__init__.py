"""The tables that the BayCon paper prints."""

from pathlib import Path

import pandas as pd


def published(table_number: int) -> pd.DataFrame:
    """With this project's names for the models."""
    table = pd.read_csv(Path(__file__).with_name(f"baycon_table{table_number}.csv"), dtype={"p": str})
    return table.replace({"model": {"rf": "random_forest"}})
