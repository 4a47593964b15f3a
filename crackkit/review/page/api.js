// Requests to the server. Addresses are relative, so each carries the secret of the page's own.

export async function send(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Error("crackkit review has stopped. Start it again: every finished change is stored.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? "The server refused that. Open the address that crackkit review printed.");
}

export async function get(path, query = {}) {
  return (await send(`${path}?${new URLSearchParams(query)}`)).json();
}

export async function post(path, values = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method: "POST", headers, body: JSON.stringify(values) })).json();
}
