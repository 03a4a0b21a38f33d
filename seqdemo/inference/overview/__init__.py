"""The overview of one text: its topic, entities, most mentioned names and key words."""
