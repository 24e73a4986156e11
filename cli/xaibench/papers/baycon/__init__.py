"""The BayCon paper: its published tables, and its claims."""
