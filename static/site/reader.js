// Reader enhancements: copy a selection with its citation, and mark the current section in the outline.
"use strict";

const text = document.querySelector(".text");
const permalinks = [...text.querySelectorAll(".permalink")];
const quoteButton = Object.assign(document.createElement("button"), {
  className: "primary quote-selection",
  textContent: "Copy selection with citation",
  hidden: true,
});
text.after(quoteButton);

function getSelectedRange() {
  const selection = getSelection();
  const range = selection.isCollapsed ? null : selection.getRangeAt(0);
  return range && text.contains(range.commonAncestorContainer) ? range : null;
}

document.addEventListener("selectionchange", () => (quoteButton.hidden = !getSelectedRange()));
quoteButton.addEventListener("mousedown", (event) => event.preventDefault());
quoteButton.addEventListener("click", () => {
  const range = getSelectedRange();
  const link = permalinks.findLast((permalink) => range.comparePoint(permalink, 0) < 0) ?? permalinks[0];
  const selectedText = getRangeText(range).replace(/\s+/g, " ");
  copyText(`“${selectedText}” — ${text.dataset.citation} ${link.href}`, quoteButton);
});

const headings = [...text.querySelectorAll("[id^=section-]")];
const outlineLinks = document.querySelectorAll(".outline a");

function markCurrentSection() {
  const current = headings.findLastIndex((heading) => heading.getBoundingClientRect().top < innerHeight / 4);
  outlineLinks.forEach((link, index) => (link.ariaCurrent = index === current ? "location" : null));
}

addEventListener("scroll", markCurrentSection, { passive: true });
markCurrentSection();
