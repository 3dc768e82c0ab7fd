"""Tables and charts, and the CSV, LaTeX and HTML that they are written as."""
