"""How files of public records arrive: from a folder, a download, a paged API or a portal."""
