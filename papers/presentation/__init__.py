"""Display logic that the site, the API and the feeds share."""
