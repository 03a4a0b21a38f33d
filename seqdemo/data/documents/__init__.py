"""Text extraction from documents, and the reading of directories and zip archives."""
