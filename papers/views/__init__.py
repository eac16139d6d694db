"""The public site: server-rendered pages, exports and metadata for crawlers."""
