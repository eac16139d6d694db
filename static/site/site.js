// Progressive enhancement: every page works without this file.
"use strict";

const statusRegion = Object.assign(document.createElement("p"), { className: "unseen", role: "status" });
document.body.append(statusRegion);

async function copyText(text, button) {
  const label = (button.dataset.label ??= button.textContent);
  let status = "Copied";
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // The Clipboard API is unavailable over plain HTTP, as on an intranet.
    const setClipboardData = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", setClipboardData);
    if (!document.execCommand("copy")) status = "Not copied";
    document.removeEventListener("copy", setClipboardData);
  }
  button.textContent = statusRegion.textContent = status;
  setTimeout(() => {
    button.textContent = label;
    statusRegion.textContent = "";
  }, 1800);
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () =>
    copyText(document.getElementById(button.dataset.copy).textContent, button),
  );
}

// A browser copies MathML, <sup> and <sub> as baseline text, so 10⁻³ would become 10−3.
const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᵀ";
const SUBSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ";

function parenthesize(operand) {
  return /^(.|[\d.]+)$/u.test(operand) ? operand : `(${operand})`;
}

// Unicode script characters if `alphabet` has them all, else `operator` notation such as ^(0.5).
function formatScript(text, alphabet, operator) {
  if (/^[′″‴*∗†‡°]*$/.test(text)) return text;
  const converted = [...text.replaceAll("-", "−")].map((character) =>
    character === "," ? character : [...alphabet].find((glyph) => glyph.normalize("NFKC") === character),
  );
  if (converted.every(Boolean)) return converted.join("");
  return operator + ([...text].length > 1 ? `(${text})` : text);
}

const formatSuperscript = (text) => formatScript(text, SUPERSCRIPTS, "^");
const formatSubscript = (text) => formatScript(text, SUBSCRIPTS, "_");

function linearizeMath(element) {
  const parts = [...element.children].map(linearizeMath);
  const [first = "", second = "", third = ""] = parts;
  const base = element.firstElementChild?.matches("mfrac, msqrt, mroot") ? `(${first})` : first;
  switch (element.localName) {
    case "msup":
      return base + formatSuperscript(second);
    case "mover": // An accent, as in x̂, is not an exponent.
      return /^[^\p{L}\p{N}]$|^\p{Lm}$/u.test(second) ? first + second : base + formatSuperscript(second);
    case "msub":
    case "munder":
      return base + formatSubscript(second);
    case "msubsup":
    case "munderover":
      return base + formatSubscript(second) + formatSuperscript(third);
    case "mfrac": {
      if (element.getAttribute("linethickness") === "0") return `${first} choose ${second}`;
      const fraction = `${parenthesize(first)}/${parenthesize(second)}`;
      const siblings = [element.previousElementSibling, element.nextElementSibling];
      const isFactor = element.parentElement.matches("mrow") && siblings.some((sibling) => sibling && !sibling.matches("mo"));
      return isFactor ? `(${fraction})` : fraction;
    }
    case "msqrt":
      return `√${parenthesize(parts.join(""))}`;
    case "mroot":
      return `${formatSuperscript(second)}√${parenthesize(first)}`;
    case "mtable":
      return parts.join("; ");
    case "mtr":
      return parts.join(", ");
    case "mspace":
      return " ";
    case "mphantom":
      return "";
    default:
      return parts.length ? parts.join("") : element.textContent;
  }
}

function extractText(node, range) {
  if (!range.intersectsNode(node)) return "";
  if (node instanceof Text) {
    const start = node === range.startContainer ? range.startOffset : 0;
    const text = node.data.slice(start, node === range.endContainer ? range.endOffset : undefined);
    const isPreformatted = getComputedStyle(node.parentElement).whiteSpace.startsWith("pre");
    return isPreformatted ? text : text.replace(/[ \t\n]+/g, " ");
  }
  if (!(node instanceof Element) || node.matches(".quotation, button, .unseen")) return "";
  const { display } = getComputedStyle(node);
  if (display === "none" || node.matches("details:not([open]) > :not(summary)")) return "";
  if (node.localName === "br") return "\n";
  const text =
    node.localName === "math"
      ? linearizeMath(node).trim()
      : [...node.childNodes].map((child) => extractText(child, range)).join("");
  if (node.localName === "sup") return formatSuperscript(text);
  if (node.localName === "sub") return formatSubscript(text);
  return /^(inline|math|contents)/.test(display) ? text : `\n${text}\n`;
}

// The element that contains `range`. A formula that is selected in part is copied whole.
function getRangeRoot(range) {
  const ancestor = range.commonAncestorContainer;
  const element = ancestor instanceof Element ? ancestor : (ancestor.parentElement ?? document.body);
  return element.closest("math") ?? element;
}

function getRangeText(range) {
  return extractText(getRangeRoot(range), range).replace(/ *\n[ \n]*\n */g, "\n\n").trim();
}

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (selection.isCollapsed || document.activeElement.matches("input:not([type=radio], [type=checkbox]), textarea")) return;
  const range = selection.getRangeAt(0);
  const root = getRangeRoot(range);
  const scripts = [...root.querySelectorAll("math, sup, sub")];
  if (root.localName !== "math" && !scripts.some((script) => range.intersectsNode(script))) return;
  event.clipboardData.setData("text/plain", getRangeText(range));
  event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const isEditing = event.target.closest("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key !== "/" || isEditing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const input = document.querySelector("input[type=search]");
  input.focus();
  input.select();
});

function attachSuggestions(input) {
  const list = Object.assign(document.createElement("ul"), {
    id: "suggestions",
    className: "suggestions",
    role: "listbox",
    ariaLabel: "Suggestions",
  });
  input.after(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", autocomplete: "off" });
  input.setAttribute("aria-controls", list.id);
  let activeIndex = -1, timer, abortController;

  function highlightOption(index) {
    activeIndex = index;
    [...list.children].forEach((option, optionIndex) => (option.ariaSelected = optionIndex === activeIndex));
    if (activeIndex < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[activeIndex].id);
  }

  function showSuggestions(suggestions) {
    list.replaceChildren(
      ...suggestions.map(({ label, note, url }, index) => {
        const option = Object.assign(document.createElement("li"), {
          id: `suggestion-${index}`,
          role: "option",
        });
        option.dataset.url = url;
        option.append(label, Object.assign(document.createElement("small"), { textContent: note }));
        return option;
      }),
    );
    list.hidden = !suggestions.length;
    input.ariaExpanded = !list.hidden;
    highlightOption(-1);
  }

  function cancelRequest() {
    clearTimeout(timer);
    abortController?.abort();
  }

  function closeList() {
    cancelRequest();
    showSuggestions([]);
  }

  async function fetchSuggestions() {
    abortController = new AbortController();
    try {
      const query = new URLSearchParams({ q: input.value });
      const response = await fetch(`/suggestions/?${query}`, { signal: abortController.signal });
      showSuggestions(response.ok ? (await response.json()).suggestions : []);
    } catch (error) {
      if (error.name !== "AbortError") showSuggestions([]);
    }
  }

  input.addEventListener("input", () => {
    cancelRequest();
    highlightOption(-1);
    if (input.value.trim().length < 2) showSuggestions([]);
    else timer = setTimeout(fetchSuggestions, 100);
  });
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stopCount = list.children.length + 1; // The options and the input itself.
    if (step) highlightOption(((activeIndex + 1 + step + stopCount) % stopCount) - 1);
    else if (event.key === "Escape") closeList();
    else if (event.key === "Enter" && activeIndex >= 0) location.assign(list.children[activeIndex].dataset.url);
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", closeList);
  // Keep the focus in the input, or `blur` would close the list before `click` fires.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => {
    const option = event.target.closest("li");
    if (option) location.assign(option.dataset.url);
  });
  showSuggestions([]);
}

document.querySelectorAll("[data-suggest]").forEach(attachSuggestions);
