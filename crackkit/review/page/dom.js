// Strings only ever become text nodes, so no name or note can be taken for markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

let fading;

export function say(text, isError = false) {
  const message = Object.assign(byId("message"), { textContent: text, hidden: !text });
  message.className = isError ? "error" : "";
  clearTimeout(fading);
  if (!isError) fading = setTimeout(() => (message.hidden = true), 6000);
}
