<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ site_name|truncatechars:16 }}</ShortName>
  <Description>Search the papers of {{ site_name|truncatechars:900 }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Url type="text/html" template="{{ origin }}{% url 'papers:paper-list' %}?q={searchTerms}"/>
  <Url type="application/atom+xml" template="{{ origin }}{% url 'papers:paper-feed' %}?q={searchTerms}"/>
</OpenSearchDescription>
