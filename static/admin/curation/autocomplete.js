"use strict";
// Suggestions under any input with data-suggest. A selection dispatches "autocomplete-select";
// unless a listener cancels it, the input is set to "Name #id", which the server parses.
{
  const list = Object.assign(document.createElement("ul"), { id: "suggestions", className: "suggestions" });
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", "Suggestions");
  let input = null;
  let results = [];
  let activeIndex = -1;
  let timer;

  function closeList() {
    clearTimeout(timer);
    list.remove();
    input?.setAttribute("aria-expanded", "false");
    input?.removeAttribute("aria-activedescendant");
    results = [];
    activeIndex = -1;
  }

  function selectResult(result) {
    closeList();
    const event = new CustomEvent("autocomplete-select", { detail: result, bubbles: true, cancelable: true });
    if (input.dispatchEvent(event)) input.value = `${result.label} #${result.id}`;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function createOption(result, index) {
    const item = Object.assign(document.createElement("li"), { id: `suggestion-${index}` });
    const detail = Object.assign(document.createElement("span"), { className: "quiet" });
    detail.textContent = `#${result.id} · ${result.detail}`;
    item.append(result.label, detail);
    item.setAttribute("role", "option");
    item.addEventListener("mousedown", (event) => {
      event.preventDefault(); // Keeps the focus in the input.
      selectResult(result);
    });
    return item;
  }

  async function fetchSuggestions(field) {
    const text = field.value;
    const body = await fetch(`${field.dataset.suggest}?${new URLSearchParams({ q: text })}`)
      .then((response) => response.json())
      .catch(() => ({ results: [] })); // The field works without suggestions.
    if (field !== document.activeElement || field.value !== text || !body.results.length) return;
    results = body.results;
    activeIndex = -1;
    list.replaceChildren(...results.map(createOption));
    field.parentElement.classList.add("suggesting");
    field.after(list);
    field.setAttribute("aria-expanded", "true");
  }

  document.addEventListener("focusin", ({ target }) => {
    if (!target.dataset?.suggest) return;
    input = target;
    input.setAttribute("role", "combobox");
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", list.id);
    input.setAttribute("aria-expanded", "false");
  });

  document.addEventListener("focusout", closeList);

  document.addEventListener("input", ({ target }) => {
    if (target !== input) return;
    closeList();
    if (input.value.trim().length > 1) timer = setTimeout(fetchSuggestions, 150, input);
  });

  document.addEventListener("keydown", (event) => {
    if (event.target !== input || !results.length) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      const step = event.key === "ArrowDown" ? 1 : activeIndex < 0 ? 0 : -1;
      activeIndex = (activeIndex + step + results.length) % results.length;
      [...list.children].forEach((item, index) => item.setAttribute("aria-selected", index === activeIndex));
      input.setAttribute("aria-activedescendant", list.children[activeIndex].id);
    } else if (event.key === "Enter" && activeIndex >= 0) {
      selectResult(results[activeIndex]);
    } else if (event.key === "Escape") {
      closeList();
    } else {
      return;
    }
    event.preventDefault();
  });
}
