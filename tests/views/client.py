"""A parsed HTML page with helpers for querying it and following its links."""

from lxml import html


class Page:
    def __init__(self, client, url, status=200, **headers):
        self.client = client
        self.response = client.get(url.partition("#")[0], headers=headers)
        assert self.response.status_code == status
        self.source = self.response.content.decode()
        self.tree = html.fromstring(self.source)

    def find_all(self, xpath):
        return self.tree.xpath(xpath)

    def get_texts(self, xpath):
        return [" ".join(node.text_content().split()) for node in self.find_all(xpath)]

    def get_texts_by_class(self, name):
        return self.get_texts(f"//*[contains(concat(' ', @class, ' '), ' {name} ')]")

    @property
    def text(self):
        return self.get_texts("//main")[0]

    @property
    def titles(self):
        return self.get_texts_by_class("title")

    def get_meta(self, name):
        return self.find_all(f"/html/head/meta[@name='{name}' or @property='{name}']/@content")

    def get_link_url(self, label):
        links = self.find_all("//main//a")
        return next(a.get("href") for a in links if " ".join(a.text_content().split()) == label)

    def follow_link(self, label, status=200):
        return Page(self.client, self.get_link_url(label), status)


def read_body(response):
    assert response.status_code == 200
    return response.getvalue().decode()
