"""A test client that uses the admin like a browser without JavaScript: open, fill in, submit."""

from urllib.parse import urljoin

import lxml.html

PAPERS = "/admin/papers/paper/"


def get_admin_path(entity, view_name="change"):
    return f"/admin/papers/{entity._meta.model_name}/{entity.pk}/{view_name}/"


def _get_text(element):
    return " ".join(element.text_content().split())


class AdminClient:
    def __init__(self, client, user):
        self.client, self.user = client, user

    def open(self, url, **query):
        return Page(self, self.client.get(url, query_params=query, follow=True))

    def edit(self, entity, **values):
        return self.open(get_admin_path(entity)).press("Save", **values)

    def run_action(self, url, description, entities, **values):
        """Select `entities` in the list at `url`, and run the action that has `description`."""
        page = self.open(url)
        (action,) = page.tree.xpath("//option[text()=$text]/@value", text=description)
        ids = [entity.pk for entity in entities]
        return page.press("Go", action=action, _selected_action=ids, **values)


class Page:
    def __init__(self, admin_client, response):
        assert response.status_code == 200
        self.admin_client = admin_client
        self.url = response.wsgi_request.get_full_path()
        self.tree = lxml.html.fromstring(response.content.decode())
        self.text = _get_text(self.tree.get_element_by_id("content-start"))

    def get_texts(self, path):
        return [_get_text(element) for element in self.tree.xpath(path)]

    def get_value(self, name):
        (field,) = self.tree.xpath("//*[@name=$name]", name=name)
        return (field.value or "").removeprefix("\n")

    def get_errors(self, name):
        return " ".join(self.get_texts(f"//*[@id='id_{name}_error']"))

    def get_row_titles(self):
        return self.get_texts("//table[@id='result_list']/tbody/tr/th")

    def follow(self, text):
        links = [a for a in self.tree.xpath("//main//a") if _get_text(a) == text]
        return self.admin_client.open(urljoin(self.url, links[0].get("href")))

    def press(self, label, /, **values):
        """Submit the form of the button `label`. None omits a field, like a cleared checkbox."""
        button = next(
            node for node in self.tree.xpath("//main//button") if _get_text(node) == label
        )
        form = next(button.iterancestors("form"))
        data = {}
        for name, value in form.form_values():
            # A browser drops a textarea's first line end, and sends the others as CRLF.
            data.setdefault(name, []).append(value.removeprefix("\n").replace("\n", "\r\n"))
        unknown = values.keys() - set(form.xpath(".//@name"))
        assert not unknown, f"the form has no {unknown}"
        if button.get("name"):
            data[button.get("name")] = button.get("value", "")
        data = {name: value for name, value in (data | values).items() if value is not None}
        url = urljoin(self.url, form.get("action", ""))
        if form.method == "GET":
            return self.admin_client.open(url.partition("?")[0], **data)
        return Page(self.admin_client, self.admin_client.client.post(url, data, follow=True))
