"""The work behind `bench explain`, `bench fit` and `bench init`."""
