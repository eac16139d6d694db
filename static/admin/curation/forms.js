"use strict";
// Progressive enhancement: every form works without this script.
{
  const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
  const dispatchChange = (element) => element.dispatchEvent(new Event("change", { bubbles: true }));

  function enhanceAuthors(list) {
    const getInput = (row, name) => row.querySelector(`[name$="-${name}"]`);
    const renumber = () => [...list.children].forEach((row, index) => (getInput(row, "position").value = index + 1));
    const rowActions = {
      "↑": ["Move up", (row) => row.previousElementSibling?.before(row)],
      "↓": ["Move down", (row) => row.nextElementSibling?.after(row)],
      "×": ["Remove", (row) => row.nextElementSibling && row.remove()],
    };
    const createButton = (symbol) => {
      const button = Object.assign(document.createElement("button"), { type: "button", className: "plain" });
      button.textContent = symbol;
      button.title = button.ariaLabel = rowActions[symbol][0];
      return button;
    };
    const setAuthor = (row, author) => {
      getInput(row, "person").value = author?.id ?? "";
      const link = row.querySelector(".person a");
      link.textContent = author?.label ?? "";
      if (author) link.href = `${list.dataset.authorsUrl}${author.id}/change/`;
      else link.removeAttribute("href");
    };

    for (const row of list.children) {
      getInput(row, "position").hidden = true;
      row.querySelector(".order").append(createButton("↑"), createButton("↓"));
      row.append(createButton("×"));
    }
    let lastRowNumber = list.children.length;
    const emptyRow = list.lastElementChild.cloneNode(true);
    const isEmpty = (row) => row && !getInput(row, "name").value;
    while (isEmpty(list.lastElementChild.previousElementSibling)) list.lastElementChild.remove();

    // The server sorts by the hidden positions, so they must match the displayed order.
    list.closest("form").addEventListener("submit", renumber);

    list.addEventListener("click", ({ target }) => {
      if (!target.matches("button")) return;
      const row = target.closest("li");
      const next = row.nextElementSibling;
      rowActions[target.textContent][1](row);
      (target.isConnected ? target : getInput(next, "name")).focus();
      renumber();
      dispatchChange(list);
    });

    list.addEventListener("autocomplete-select", (event) => {
      event.preventDefault();
      event.target.value = event.detail.typed;
      setAuthor(event.target.closest("li"), event.detail);
    });

    // Replacing a whole name clears the row's author id.
    list.addEventListener("beforeinput", ({ target }) => {
      const row = target.closest("li");
      const isAllSelected = target.selectionEnd - target.selectionStart === target.value.length;
      if (target === getInput(row, "name") && target.value && isAllSelected) setAuthor(row, null);
    });

    list.addEventListener("input", ({ target }) => {
      const row = target.closest("li");
      if (target === getInput(row, "name") && !target.value) setAuthor(row, null);
      if (isEmpty(list.lastElementChild)) return;
      const newRow = list.appendChild(emptyRow.cloneNode(true));
      lastRowNumber += 1;
      for (const input of queryAll("input", newRow)) {
        input.name = input.name.replace(/\d+/, lastRowNumber);
        input.ariaLabel = input.ariaLabel.replace(/\d+/, lastRowNumber);
      }
      renumber();
    });
  }

  function guardUnsaved(form) {
    for (const type of ["input", "change"]) form.addEventListener(type, () => form.classList.add("unsaved"));
    form.addEventListener("submit", () => form.classList.remove("unsaved"));
    addEventListener("beforeunload", (event) => form.classList.contains("unsaved") && event.preventDefault());
    addEventListener("keydown", (event) => {
      const isSaveShortcut = event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target.name === "title");
      if (!isSaveShortcut || event.isComposing) return;
      event.preventDefault();
      form.querySelector("[name=_continue]")?.click();
    });
  }

  queryAll("ol.authors").forEach(enhanceAuthors);
  queryAll("form.editor").forEach(guardUnsaved);

  for (const button of queryAll("[data-copy-to]")) {
    button.hidden = false;
    button.addEventListener("click", () => {
      const field = document.getElementById(button.dataset.copyTo);
      field.value = button.previousElementSibling.textContent;
      dispatchChange(field);
      field.focus();
    });
  }

  for (const input of queryAll("[data-filter]")) {
    input.hidden = false;
    input.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
    input.addEventListener("input", () => {
      const text = input.value.toLowerCase();
      for (const row of queryAll(input.dataset.filter)) {
        row.hidden = !row.textContent.toLowerCase().includes(text) && !row.querySelector(":checked");
      }
    });
  }

  // Checked before submission: the server cannot display input again if the body is too large to read.
  for (const field of queryAll("[data-limit]")) {
    field.addEventListener("change", () => {
      const size = new Blob(field.files ? [...field.files] : [field.value]).size;
      field.setCustomValidity(size > field.dataset.limit ? field.dataset.error : "");
    });
  }
}
