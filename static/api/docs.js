const docs = document.getElementById("docs");

// Swagger UI applies the system colour scheme only from its top bar, which is not rendered.
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const applyScheme = () => document.documentElement.classList.toggle("dark-mode", darkScheme.matches);
darkScheme.addEventListener("change", applyScheme);
applyScheme();

// Swagger UI's selects have no accessible name, and its scrollable code blocks are not focusable.
new MutationObserver(() => {
  for (const select of docs.querySelectorAll("[data-param-name] select:not([aria-label])")) {
    select.setAttribute("aria-label", select.closest("[data-param-name]").dataset.paramName);
  }
  for (const code of docs.querySelectorAll("pre.microlight:not([tabindex])")) code.tabIndex = 0;
}).observe(docs, { childList: true, subtree: true });

// A link inside a button confuses screen readers. Expanding an operation still updates the URL.
const removeHeadingLinks = ({ React }) => ({
  components: { DeepLink: ({ text }) => React.createElement("span", null, text) },
});

SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  deepLinking: true,
  plugins: [removeHeadingLinks],
  syntaxHighlight: { theme: "tomorrow-night" },
  validatorUrl: null, // The default sends a request to an external host.
});
