"""The raters' page for the cloud study."""
