"""From tables and manifests to the terminal, HTML, Markdown, LaTeX and figures."""
