"""Any run's tables and figures, for the terminal, HTML, Markdown and LaTeX. Nothing here knows a paper."""
