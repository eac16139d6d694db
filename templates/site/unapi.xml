<?xml version="1.0" encoding="UTF-8"?>
<formats{% if id %} id="{{ id }}"{% endif %}>{% for writer in writers %}
  <format name="{{ writer.name }}" type="{{ writer.media_type }}"/>{% endfor %}
</formats>
