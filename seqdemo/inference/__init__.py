"""Model loading, the public model interface, attribution and HTML rendering."""
