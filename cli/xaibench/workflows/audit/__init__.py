"""`bench audit`: recourse for every declined row, as jobs, tables and a page."""
