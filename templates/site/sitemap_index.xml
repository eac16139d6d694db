<?xml version="1.0" encoding="UTF-8"?>
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<sitemap><loc>{{ origin }}{% url "papers:sitemap-pages" %}</loc></sitemap>
{% for section, number in ranges %}<sitemap><loc>{{ origin }}{% url "papers:sitemap" section number %}</loc></sitemap>
{% endfor %}</sitemapindex>
